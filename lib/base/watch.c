#include "base/watch.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"

bool bs_watch_tick(const bs_watch *watch, bs_error *err)
{
    return !watch || !watch->tick || watch->tick(watch->context, err);
}

bool bs_watch_sleep(const bs_watch *watch, int64_t ms, bs_error *err)
{
    int64_t end = bs_clock_ms() + ms;

    while (bs_watch_tick(watch, err)) {
        int64_t left = end - bs_clock_ms();
        if (left <= 0)
            return true;
        bs_sleep_ms(left < BS_TICK_MS ? left : BS_TICK_MS);
    }
    return false;
}

void bs_watch_log(const bs_watch *watch, bs_level level, const char *format, ...)
{
    char message[3 * BS_ERROR_TEXT];
    va_list args;

    if (!watch || !watch->log)
        return;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    watch->log(watch->context, level, message);
}
