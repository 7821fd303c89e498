#include "runtime/label.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/bytes.h"

BS_PRINTF(1, 2) static bs_label label(const char *format, ...)
{
    bs_label result;
    va_list args;

    va_start(args, format);
    (void)vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

bs_label bs_label_count(uint64_t count)
{
    bs_label digits = label("%" PRIu64, count);
    bs_label grouped = {""};
    char *to = grouped.text;

    for (const char *from = digits.text; *from; from++) {
        if (from != digits.text && strlen(from) % 3 == 0)
            *to++ = ',';
        *to++ = *from;
    }
    return grouped;
}

bs_label bs_label_estimate(double count)
{
    return bs_label_count((uint64_t)llround(fmax(count, 0)));
}

bs_label bs_label_bytes(uint64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    double amount = (double)bytes / 1000;
    size_t unit = 0;

    if (bytes < 1000)
        return label("%" PRIu64 " B", bytes);
    for (; amount >= 999.95 && unit + 1 < BS_COUNT(units); unit++)
        amount /= 1000;
    return label("%.1f %s", amount, units[unit]);
}

bs_label bs_label_seconds(double seconds)
{
    if (seconds < 0.9995)
        return label("%.0f ms", seconds * 1000);
    if (seconds < 59.95)
        return label("%.1f s", seconds);

    int64_t whole = (int64_t)(seconds + 0.5);
    return label("%" PRId64 "m%02" PRId64 "s", whole / 60, whole % 60);
}

bs_label bs_label_percent(double fraction)
{
    if (fraction > 0 && fraction < 1e-6)
        return label("<0.0001%%");
    return label(fraction < 9.995 ? "%.3g%%" : "%.0f%%", fraction * 100);
}

static bs_label date_and_time(int64_t epoch_ms)
{
    time_t seconds = (time_t)(epoch_ms / 1000);
    struct tm fields = {0};
    bs_label result = {""};

    (void)gmtime_r(&seconds, &fields);
    (void)strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &fields);
    return result;
}

bs_label bs_label_time(int64_t epoch_ms)
{
    return label("%sZ", date_and_time(epoch_ms).text);
}

bs_label bs_label_instant(int64_t epoch_ms)
{
    return label("%s.%03dZ", date_and_time(epoch_ms).text, (int)(epoch_ms % 1000));
}

bs_label bs_label_relative(int64_t epoch_ms, int64_t now_ms)
{
    static const int64_t SECONDS_IN[] = {1, 60, 3600, 86400, INT64_MAX};
    const int64_t seconds = llabs(epoch_ms - now_ms) / 1000;
    size_t unit = 0;

    if (epoch_ms <= 0)
        return label("never");
    while (seconds / 2 >= SECONDS_IN[unit + 1])
        unit++;
    return label(epoch_ms > now_ms + 1000 ? "in %" PRId64 "%c" : "%" PRId64 "%c ago",
                 seconds / SECONDS_IN[unit], "smhd"[unit]);
}

bs_shell_word bs_shell_word_of(const char *name)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/@+";
    const char *quote = name[strspn(name, PLAIN)] ? "'" : "";
    bs_shell_word word = {0};
    char *out = stpcpy(word.text, quote);

    for (; *name && out < word.text + sizeof word.text - 6; name++)
        out = *name == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, name, 1);
    memcpy(out, quote, strlen(quote) + 1);
    return word;
}
