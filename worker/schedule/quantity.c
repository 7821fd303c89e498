#include "schedule/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double century_ms = 100 * 365.25 * 86400e3;

/* Lower case only: "1M" could as well be a month. */
static const bs_unit time_units[] = {
    {"ms", 1},         {"s", 1e3},       {"sec", 1e3},      {"second", 1e3},
    {"seconds", 1e3},  {"m", 60e3},      {"min", 60e3},     {"minute", 60e3},
    {"minutes", 60e3}, {"h", 3600e3},    {"hour", 3600e3},  {"hours", 3600e3},
    {"d", 86400e3},    {"day", 86400e3}, {"days", 86400e3}, {NULL, 0},
};

const char *bs_number_scan(const char *text, double *value)
{
    char digits[64];
    size_t size = 0;
    const char *at = text;

    /* strtod alone would also take "nan", "0x10" and a sign, and would stop at an underscore. */
    for (; size < sizeof digits - 1; at++) {
        bool in_exponent = size > 0 && tolower((unsigned char)digits[size - 1]) == 'e';

        if (*at == '_' && size > 0 && isdigit((unsigned char)at[-1])
            && isdigit((unsigned char)at[1]))
            continue;
        if (!*at || !strchr(in_exponent ? "0123456789+-" : "0123456789.eE", *at))
            break;
        digits[size++] = *at;
    }
    digits[size] = '\0';

    char *end = NULL;
    errno = 0;
    *value = strtod(digits, &end);
    if (size == 0 || *end || errno)
        return NULL;
    return at + strspn(at, " ");
}

static const char *scan_time_unit(const char *text, double *ms)
{
    size_t size = strspn(text, "abcdefghijklmnopqrstuvwxyz");

    for (const bs_unit *unit = time_units; unit->name; unit++) {
        if (strlen(unit->name) == size && strncmp(text, unit->name, size) == 0) {
            *ms = unit->size;
            return text + size + strspn(text + size, " ");
        }
    }
    return NULL;
}

bool bs_duration_parse(const char *text, int64_t *ms)
{
    double total = 0;

    if (strcmp(text, "0") == 0)
        text = "0s";
    do {
        double count = 0;
        double unit = 0;

        text = bs_number_scan(text, &count);
        text = text ? scan_time_unit(text, &unit) : NULL;
        if (!text)
            return false;
        total += count * unit;
    } while (*text);

    /* 1.1s is not exactly 1100 in binary, so allow for rounding. */
    if (total > century_ms || fabs(total - round(total)) > total * 1e-14)
        return false;
    *ms = llround(total);
    return true;
}
