/* Sets bits of a key at random moments, as many independent clients would, until stdin closes. Then
 * prints how many it set each second. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tool.h"

int main(int argc, char **argv)
{
    if (argc != 5)
        die("usage: bench-adds PORT KEY BITS ADDS_A_SECOND");

    redisContext *redis = connect_redis(argv[1]);
    const long long bits = number(argv[3]);
    const double mean_gap_us = 1e6 / (double)number(argv[4]);
    const int64_t started_us = bs_clock_us();
    unsigned short seed[3] = {1, 2, 3};
    long long sent = 0, answered = 0;
    double due_us = 0;

    announce_ready();
    while (input_is_open()) {
        const double now_us = (double)(bs_clock_us() - started_us);

        if (due_us > now_us)
            sleep_us((long)(due_us - now_us));
        do {
            redisAppendCommand(redis, "SETBIT %s %lld 1", argv[2], sent++ % bits + 1);
            due_us -= mean_gap_us * log(1 - erand48(seed));
        } while (due_us <= now_us);
        for (void *reply = NULL; answered < sent; answered++) {
            redisGetReply(redis, &reply);
            freeReplyObject(checked(redis, reply));
        }
    }
    printf("%.0f\n", (double)sent * 1e6 / (double)(bs_clock_us() - started_us));
    redisFree(redis);
    return 0;
}
