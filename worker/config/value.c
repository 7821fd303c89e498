#include "config/value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "output/suggest.h"
#include "schedule/quantity.h"

/* Powers of 1024, as in redis.conf and postgresql.conf. */
static const bs_unit byte_units[] = {
    {"", 1},         {"B", 1},       {"KB", 0x1p10},  {"KiB", 0x1p10}, {"MB", 0x1p20},
    {"MiB", 0x1p20}, {"GB", 0x1p30}, {"GiB", 0x1p30}, {NULL, 0},
};

bool bs_value_reject(const bs_value *value, const char *problem, const char *remedy)
{
    return bs_reject(value->loader, 0, remedy, "\"%s\" is %s", bs_excerpt_of(value->written).text,
                     problem);
}

static bool in_range(const bs_value *value, double number)
{
    return number >= value->setting->least && number <= value->setting->most;
}

bool bs_parse_text(const bs_value *value, void *field)
{
    *(const char **)field = value->text;
    return bs_loader_check_public(value->loader, 0, value->text);
}

bool bs_parse_flag(const bs_value *value, void *field)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; i < BS_COUNT(words); i++) {
        if (strcasecmp(value->text, words[i]) == 0) {
            *(bool *)field = i % 2 == 1;
            return true;
        }
    }
    return bs_value_reject(value, "neither true nor false", "write true or false");
}

bool bs_parse_choice(const bs_value *value, void *field)
{
    const char *const *words = value->setting->words;

    for (unsigned i = 0; words[i]; i++) {
        if (strcasecmp(value->text, words[i]) == 0) {
            memcpy(field, &i, sizeof i);
            return true;
        }
    }
    while (*words && !**words)
        words++;
    bs_value_reject(value, "not one of the choices", "");
    bs_suggest_remedy(value->loader->err, value->text, words);
    return false;
}

bool bs_parse_count(const bs_value *value, void *field)
{
    const bs_setting *setting = value->setting;
    double number = 0;
    const char *rest = bs_number_scan(value->text, &number);

    /* 55.000 is fifty-five thousand in much of the world, so a point needs an exponent. */
    if (!rest || *rest || number != floor(number)
        || (strchr(value->text, '.') && !strpbrk(value->text, "eE")))
        return bs_value_reject(value, "not a whole number of 0 or more",
                               "write digits alone, or as in 55_000_000 or 5.5e7");
    if (!in_range(value, number)) {
        bs_value_reject(value, "out of range", "");
        bs_error_remedy(value->loader->err, "use a number from %g to %g%s", setting->least,
                        setting->most, setting->flags & BS_SETTING_AUTO ? ", or auto" : "");
        return false;
    }
    if (setting->size == sizeof(uint32_t))
        *(uint32_t *)field = (uint32_t)number;
    else
        *(uint64_t *)field = (uint64_t)number;
    return true;
}

/* 0.7 / 100 is one bit away from 0.007, and a filter's size must not depend on the spelling. */
static double from_percent(double percent)
{
    char decimal[32];

    (void)snprintf(decimal, sizeof decimal, "%.15g", percent / 100);
    return strtod(decimal, NULL);
}

bool bs_parse_fraction(const bs_value *value, void *field)
{
    const bs_setting *setting = value->setting;
    double number = 0;
    const char *rest = bs_number_scan(value->text, &number);

    if (!rest || (*rest && strcmp(rest, "%") != 0))
        return bs_value_reject(value, "not a fraction or a percentage",
                               "write it as in 0.03, 3e-2 or 3%");
    if (!*rest && number > 1)
        return bs_value_reject(value, "more than 1", "if it is a percentage, add the % sign");
    if (*rest)
        number = from_percent(number);
    if (!in_range(value, number)) {
        bs_value_reject(value, "out of range", "");
        bs_error_remedy(value->loader->err, "use at least %g, and %s %g%%", setting->least,
                        setting->most < 1 ? "less than" : "at most", setting->most * 100);
        return false;
    }
    *(double *)field = number;
    return true;
}

bool bs_parse_duration(const bs_value *value, void *field)
{
    int64_t ms = 0;

    if (!bs_duration_parse(value->text, &ms))
        return bs_value_reject(value, "not a duration",
                               "give a number and a unit, as in 250ms, 30s, 5m, 1h30m or 2d");
    if (!in_range(value, (double)ms)) {
        bs_value_reject(value, "out of range", "");
        bs_error_remedy(value->loader->err, "use a duration from %gms to %gd",
                        value->setting->least, value->setting->most / BS_DAY_MS);
        return false;
    }
    *(int64_t *)field = ms;
    return true;
}

/* 0 for an unknown unit. */
static double bytes_in(const char *text)
{
    size_t size = strcspn(text, "/");

    if (text[size] && strcmp(text + size, "/s") != 0)
        return 0;
    for (const bs_unit *unit = byte_units; unit->name; unit++)
        if (strlen(unit->name) == size && strncasecmp(text, unit->name, size) == 0)
            return unit->size;
    return 0;
}

bool bs_parse_byte_rate(const bs_value *value, void *field)
{
    double number = 0;
    const char *rest = bs_number_scan(value->text, &number);
    double unit = rest ? bytes_in(rest) : 0;

    if (unit == 0)
        return bs_value_reject(value, "not a rate in bytes a second",
                               "write it as in 512KB, 50MB or 50MB/s");
    if (number != 0 && !in_range(value, number * unit)) {
        bs_value_reject(value, "out of range", "");
        bs_error_remedy(value->loader->err, "use a rate from %gKB to %gGB, or none",
                        value->setting->least / 0x1p10, value->setting->most / 0x1p30);
        return false;
    }
    *(uint64_t *)field = (uint64_t)(number * unit);
    return true;
}
