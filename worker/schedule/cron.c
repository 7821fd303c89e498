#include "schedule/cron.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, FIELDS };
/* Spring puts seconds before those, and Quartz may also put a year after them. */
enum { MOST_FIELDS = FIELDS + 2 };
enum { DAY_SECONDS = 86400, DAY_MINUTES = 1440, LAST_SUNDAY = 7 };

#define BLANKS " \t"

static const char *const month_names[] = {
    "january", "february",  "march",   "april",    "may",      "june", "july",
    "august",  "september", "october", "november", "december", NULL,
};
static const char *const weekday_names[] = {
    "sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", NULL,
};

typedef struct {
    const char *name;
    int first, last;
    const char *const *names; /* of the values from `first` on */
    const char *values;       /* for errors */
} field;

static const field fields[FIELDS] = {
    [MINUTE] = {"minute", 0, 59, NULL, "0-59"},
    [HOUR] = {"hour", 0, 23, NULL, "0-23"},
    [DAY] = {"day-of-month", 1, 31, NULL, "1-31"},
    [MONTH] = {"month", 1, 12, month_names, "1-12 or jan-dec"},
    [WEEKDAY] = {"weekday", 0, LAST_SUNDAY, weekday_names, "0-7 or sun-sat"},
};

static const struct {
    const char *word, *line;
} shorthands[] = {
    {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
};

static bool has(uint64_t set, int value)
{
    return (set >> value & 1) != 0;
}

static bool take(const char **at, char wanted)
{
    if (**at != wanted)
        return false;
    ++*at;
    return true;
}

static bool take_number(const char **at, int *value)
{
    size_t digits = strspn(*at, "0123456789");

    if (digits == 0 || digits > 6)
        return false;
    *value = (int)strtol(*at, NULL, 10);
    *at += digits;
    return true;
}

/* A name may be cut to three letters or more. */
static bool take_value(const field *f, const char **at, int *value)
{
    size_t letters = 0;

    while (isalpha((unsigned char)(*at)[letters]))
        letters++;
    for (int i = 0; letters >= 3 && f->names && f->names[i]; i++) {
        if (strncasecmp(*at, f->names[i], letters) == 0) {
            *value = f->first + i;
            *at += letters;
            return true;
        }
    }
    return take_number(at, value) && *value >= f->first && *value <= f->last;
}

static bool malformed(const field *f, bs_error *err)
{
    bs_error_set(err, BS_ERR_CONFIG, "", "cannot read the %s field", f->name);
    bs_error_remedy(err, "use *, or values from %s, as in N, N-M, N,M or */STEP", f->values);
    return false;
}

/* One item of a list: a star, a value or a range, and perhaps a step. */
static bool take_range(const field *f, const char **at, uint64_t *set, bs_error *err)
{
    int from = f->first;
    int to = f->last;
    int step = 1;

    if (!take(at, '*')) {
        if (!take_value(f, at, &from))
            return malformed(f, err);
        if (take(at, '-')) {
            if (!take_value(f, at, &to))
                return malformed(f, err);
        } else if (**at != '/') {
            to = from;
        }
    }
    if (take(at, '/') && (!take_number(at, &step) || step == 0))
        return malformed(f, err);

    if (f == &fields[WEEKDAY] && to == 0 && from > 0)
        to = LAST_SUNDAY; /* fri-sun */
    if (from > to)
        return bs_fail(err, BS_ERR_CONFIG, "split it in two, as in 22-23,0-2",
                       "the %s range %d-%d runs backwards", f->name, from, to);
    if (step > f->last - f->first + 1)
        return bs_fail(err, BS_ERR_CONFIG, "for a longer interval, write it as in \"every 90m\"",
                       "a step of %d is longer than the whole %s field", step, f->name);

    for (int value = from; value <= to; value += step)
        *set |= UINT64_C(1) << value;
    return true;
}

/* Whether the field that starts here consists of these characters. */
static bool is_made_of(const char *at, const char *characters)
{
    return strspn(at, characters) == strcspn(at, BLANKS);
}

static bool parse_field(const field *f, const char *at, uint64_t *set, bs_error *err)
{
    do {
        if (!take_range(f, &at, set, err))
            return false;
    } while (take(&at, ','));
    return strcspn(at, BLANKS) == 0 || malformed(f, err);
}

/* Returns the number of fields, which may be more than there is room for. */
static size_t split(const char *text, const char *starts[MOST_FIELDS])
{
    size_t count = 0;

    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        if (count < MOST_FIELDS)
            starts[count] = text;
        count++;
        text += strcspn(text, BLANKS);
    }
    return count;
}

/* The most days that each month can have, with January at 1. */
static const int LONGEST[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

/* Every date falls on every weekday in some year, so only the months' lengths can rule one out. */
static bool matches_some_date(const bs_cron *cron)
{
    int first_day = __builtin_ctzll(cron->days);

    for (int month = 1; month <= 12; month++)
        if (has(cron->months, month) && (cron->either_day || first_day <= LONGEST[month]))
            return true;
    return false;
}

/* Spring, Quartz and Kubernetes write ? for a day field that does not matter. */
static bool take_question_mark(const char **start)
{
    if (!is_made_of(*start, "?"))
        return false;
    *start = "*";
    return true;
}

static bool parse_fields(const char *starts[FIELDS], bool has_seconds, bs_cron *cron, bs_error *err)
{
    const bool any_day = take_question_mark(&starts[DAY]);
    const bool any_weekday = take_question_mark(&starts[WEEKDAY]);
    uint64_t sets[FIELDS] = {0};

    for (size_t i = 0; i < FIELDS; i++)
        if (!parse_field(&fields[i], starts[i], &sets[i], err))
            return false;
    if ((has_seconds || any_day || any_weekday)
        && strcspn(starts[WEEKDAY], "0123456789") < strcspn(starts[WEEKDAY], BLANKS))
        return bs_fail(
            err, BS_ERR_CONFIG, "name the days, as in sun or mon-fri",
            "a numbered weekday is unclear: 1 is Sunday to Quartz, and Monday to Spring and cron");

    /* Vixie cron calls a field unrestricted when it starts with a star, even if a step follows. */
    int hours = __builtin_popcountll(sets[HOUR]);
    *cron = (bs_cron){
        .minutes = sets[MINUTE],
        .hours = sets[HOUR],
        .days = sets[DAY],
        .months = sets[MONTH],
        .weekdays = sets[WEEKDAY] | sets[WEEKDAY] >> LAST_SUNDAY,
        .either_day = *starts[DAY] != '*' && *starts[WEEKDAY] != '*',
        .fixed_time = hours == 1 || (*starts[HOUR] != '*' && hours < 24),
    };
    if (!matches_some_date(cron))
        return bs_fail(err, BS_ERR_CONFIG, "choose a day that the month has",
                       "it never fires: none of its months has day %d",
                       __builtin_ctzll(cron->days));
    return true;
}

static bool parse_with_seconds(const char **starts, size_t count, bs_cron *cron, bs_error *err)
{
    if (!is_made_of(starts[0], "0"))
        return bs_fail(err, BS_ERR_CONFIG, "write 0 there, or an interval as in \"every 30s\"",
                       "the seconds field can only be 0");
    if (count == MOST_FIELDS && !is_made_of(starts[count - 1], "*"))
        return bs_fail(err, BS_ERR_CONFIG, "leave it out", "the year field can only be *");
    if (!parse_fields(starts + 1, true, cron, err))
        return false;
    return !cron->either_day
           || bs_fail(err, BS_ERR_CONFIG, "write ? for one of them; in five fields, either will do",
                      "schedulers differ on whether a date must match both day fields");
}

static bool parse_line(const char *text, bs_cron *cron, bs_error *err)
{
    const char *starts[MOST_FIELDS];
    const size_t count = split(text, starts);

    if (count < FIELDS || count > MOST_FIELDS)
        return bs_fail(err, BS_ERR_CONFIG,
                       "write it as in \"0 3 * * *\", \"@daily\" or \"every 15m\"",
                       "a cron line has 5 fields, or 6 with seconds, and this has %zu", count);
    if (count == FIELDS)
        return parse_fields(starts, false, cron, err);
    if (parse_with_seconds(starts, count, cron, err))
        return true;
    bs_error_prefix(err, "a line of %zu fields starts with seconds, as Spring's does", count);
    return false;
}

bool bs_cron_parse(const char *text, bs_cron *cron, bs_error *err)
{
    if (*text != '@')
        return parse_line(text, cron, err);
    for (size_t i = 0; i < BS_COUNT(shorthands); i++)
        if (strcasecmp(text, shorthands[i].word) == 0)
            return parse_line(shorthands[i].line, cron, err);
    return bs_fail(err, BS_ERR_CONFIG, "use @hourly, @daily, @weekly, @monthly or @yearly",
                   "unknown @word");
}

static bool matches_date(const bs_cron *cron, const struct tm *date)
{
    bool day = has(cron->days, date->tm_mday);
    bool weekday = has(cron->weekdays, date->tm_wday);

    return has(cron->months, date->tm_mon + 1)
           && (cron->either_day ? day || weekday : day && weekday);
}

/* Returns the first midnight, from this one on, whose date the line matches. A daemon asks this for
 * every filter at every poll, so the calendar is consulted only at the end of each month. */
static int64_t next_date(const bs_cron *cron, int64_t midnight)
{
    struct tm date = {0}; /* no month has a day 0, so that means that the date is not known yet */

    for (;; midnight += DAY_SECONDS) {
        date.tm_wday = (date.tm_wday + 1) % 7;
        if (date.tm_mday == 0 || ++date.tm_mday >= LONGEST[date.tm_mon + 1])
            gmtime_r(&(time_t){midnight}, &date);
        if (matches_date(cron, &date))
            return midnight;
    }
}

int64_t bs_cron_next(const bs_cron *cron, int64_t wall)
{
    const int64_t second = (wall % DAY_SECONDS + DAY_SECONDS) % DAY_SECONDS;

    for (int64_t midnight = wall - second;; midnight += DAY_SECONDS) {
        midnight = next_date(cron, midnight);
        for (int minute = midnight > wall ? 0 : (int)((second + 59) / 60); minute < DAY_MINUTES;
             minute++)
            if (has(cron->hours, minute / 60) && has(cron->minutes, minute % 60))
                return midnight + (int64_t)minute * 60;
    }
}
