#include "schedule/schedule.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "schedule/quantity.h"

/* No clock has ever been set back by more than a day. */
enum { LOOK_BACK_SECONDS = 2 * 86400 };

static const int64_t year_10000 = 253402300800;

/* What follows "every" or "@every", or NULL for any other kind of schedule. */
static const char *period_text(const char *text)
{
    static const char word[] = "every";

    if (*text == '@')
        text++;
    if (strncasecmp(text, word, strlen(word)) != 0)
        return NULL;
    text += strlen(word);
    return text + strspn(text, " \t");
}

static bool parse_period(const char *text, int64_t *period, bs_error *err)
{
    int64_t ms = 0;

    if (!bs_duration_parse(text, &ms) || ms == 0 || ms % 1000 != 0)
        return bs_fail(err, BS_ERR_CONFIG,
                       "write it as in \"every 30s\", \"every 15m\" or \"every 6h\"",
                       "\"every\" needs a duration of one or more whole seconds");
    *period = ms / 1000;
    return true;
}

static bool set_zone(bs_schedule *schedule, const char *zone, bs_error *err)
{
    if (!bs_zone_check(zone, err))
        return false;
    (void)snprintf(schedule->zone, sizeof schedule->zone, "%.*s", BS_ZONE_NAME_MAX,
                   bs_zone_is_utc(zone) ? "" : zone);
    return true;
}

/* Consumes the CRON_TZ=ZONE or TZ=ZONE that may start the text. `zone` is the filter's `timezone`,
 * which must agree with it. */
static bool take_zone(const char **text, const char *zone, bs_schedule *schedule, bs_error *err)
{
    static const char blanks[] = " \t\r\n";
    const char *name = *text + (strncasecmp(*text, "CRON_", 5) == 0 ? 5 : 0);
    char own[BS_ZONE_NAME_MAX + 2]; /* one byte extra, so that a name that is too long is refused */

    if (strncasecmp(name, "TZ=", 3) != 0)
        return true;
    name += 3;

    const size_t size = strcspn(name, blanks);
    *text = name + size + strspn(name + size, blanks);
    (void)snprintf(own, sizeof own, "%.*s", (int)size, name);
    if (!set_zone(schedule, own, err))
        return false;
    if (zone && strcmp(bs_zone_is_utc(zone) ? "" : zone, schedule->zone) != 0)
        return bs_fail(err, BS_ERR_CONFIG, "give this filter the same zone in both, or in one only",
                       "the schedule names the zone %s, and `timezone` is %s", own, zone);
    return true;
}

bool bs_schedule_parse(const char *text, const char *zone, bs_schedule *schedule, bs_error *err)
{
    bs_zone_setup();
    *schedule = (bs_schedule){0};
    if (!set_zone(schedule, zone, err) || !take_zone(&text, zone, schedule, err))
        return false;

    const char *period = period_text(text);
    return period ? parse_period(period, &schedule->period, err)
                  : bs_cron_parse(text, &schedule->cron, err);
}

/* The latest local time that the zone's clock has shown up to `now`. Just after the clock is set
 * back, that is later than the time that it shows. */
static int64_t highest_reading(const char *zone, int64_t now)
{
    int64_t highest = now + bs_zone_offset(zone, now);
    int64_t change = now - LOOK_BACK_SECONDS;

    while (bs_zone_next_change(zone, change, now, &change))
        highest = bs_later(highest, change - 1 + bs_zone_offset(zone, change - 1));
    return highest;
}

/* A fixed time fires when the clock first reaches or passes it: at the end of a skipped hour, and
 * only on the first pass through a repeated one. Other lines fire whenever the clock matches.
 *
 * Each round assumes that the offset holds until the match. If it does not, the next round starts
 * from the change. */
static int64_t next_cron(const bs_schedule *schedule, int64_t after)
{
    const bs_cron *cron = &schedule->cron;
    const char *zone = *schedule->zone ? schedule->zone : NULL;
    int64_t fixed = cron->fixed_time ? bs_cron_next(cron, highest_reading(zone, after) + 1) : 0;

    for (int64_t from = after + 1;;) {
        int64_t offset = bs_zone_offset(zone, from);
        int64_t reading = cron->fixed_time ? fixed : bs_cron_next(cron, from + offset);
        int64_t due = bs_later(from, reading - offset);

        if (!bs_zone_next_change(zone, from, due, &from))
            return due;
    }
}

int64_t bs_schedule_next(const bs_schedule *schedule, int64_t after)
{
    /* `after` may come from stored state, which can hold anything. */
    if (after >= year_10000)
        return year_10000;
    after = bs_later(after, 0);

    if (schedule->period)
        return (after / schedule->period + 1) * schedule->period;
    return next_cron(schedule, after);
}

int64_t bs_schedule_next_ms(const bs_schedule *schedule, int64_t after_ms)
{
    return 1000 * bs_schedule_next(schedule, after_ms / 1000);
}
