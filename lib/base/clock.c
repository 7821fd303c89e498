#include "base/clock.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;

    (void)clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t bs_clock_us(void)
{
    return read_us(CLOCK_MONOTONIC);
}

int64_t bs_clock_ms(void)
{
    return bs_clock_us() / 1000;
}

int64_t bs_clock_wall_ms(void)
{
    return read_us(CLOCK_REALTIME) / 1000;
}

void bs_sleep_ms(int64_t ms)
{
    struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};

    while (ms > 0 && nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

uint64_t bs_random(void)
{
    uint64_t value;

    if (getentropy(&value, sizeof value) == 0)
        return value;
    /* Nothing here is a secret: tokens only have to differ between workers. */
    return (uint64_t)read_us(CLOCK_REALTIME) * 0x9e3779b97f4a7c15U ^ (uint64_t)getpid();
}

int64_t bs_doubled_ms(uint64_t times, int64_t first_ms, int64_t most_ms)
{
    int64_t ms = first_ms;

    while (times-- > 0 && ms < most_ms)
        ms *= 2;
    return ms < most_ms ? ms : most_ms;
}

int64_t bs_backoff_ms(unsigned attempt, int64_t first_ms, int64_t most_ms)
{
    const int64_t ms = bs_doubled_ms(attempt, first_ms, most_ms);

    return ms - (int64_t)(bs_random() % (uint64_t)(ms / 2 + 1));
}
