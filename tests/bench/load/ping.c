/* Sends PING every millisecond until stdin closes, then prints the longest wait in microseconds. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "tool.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        die("usage: bench-ping PORT");

    redisContext *redis = connect_redis(argv[1]);
    int64_t worst_us = 0;

    announce_ready();
    do {
        const int64_t sent_us = bs_clock_us();

        freeReplyObject(checked(redis, redisCommand(redis, "PING")));

        const int64_t waited_us = bs_clock_us() - sent_us;
        if (waited_us > worst_us)
            worst_us = waited_us;
        sleep_us(1000);
    } while (input_is_open());
    printf("%" PRId64 "\n", worst_us);
    redisFree(redis);
    return 0;
}
