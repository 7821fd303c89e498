#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

#include "base/clock.h"
#include "schedule/schedule.h"

enum { HOUR = 3600, DAY = 24 * HOUR };

/* Zones whose clocks change at night, at midnight, by half an hour and by two hours. */
static const char *const zones[] = {"America/New_York", "Europe/Berlin",       "America/Havana",
                                    "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll"};

/* Every time written in this file is UTC. */
static int64_t utc(const char *text)
{
    struct tm time = {0};

    assert_non_null(strptime(text, "%Y-%m-%d %H:%M", &time));
    return timegm(&time);
}

static bs_schedule parse(const char *text, const char *zone)
{
    bs_error err = {0};
    bs_schedule schedule;

    if (!bs_schedule_parse(text, zone, &schedule, &err))
        fail_msg("%s: %s", text, err.cause);
    return schedule;
}

static void check_times(const char *text, const char *zone, const char *const *times)
{
    const bs_schedule schedule = parse(text, zone);

    for (; times[1]; times++) {
        assert_int_equal(bs_schedule_next(&schedule, utc(times[0])), utc(times[1]));
        assert_int_equal(bs_schedule_next(&schedule, utc(times[1]) - 1), utc(times[1]));
    }
}

/* Starting from the first time, the schedule fires at each of the others and never in between. */
#define fires(text, zone, ...) check_times(text, zone, (const char *const[]){__VA_ARGS__, NULL})

static void refused(const char *text, const char *zone, const char *cause, const char *remedy)
{
    bs_error err = {0};

    assert_false(bs_schedule_parse(text, zone, &(bs_schedule){0}, &err));
    assert_int_equal(err.kind, BS_ERR_CONFIG);
    if (!strstr(err.cause, cause) || !strstr(err.remedy, remedy))
        fail_msg("%s: %s (%s)", text, err.cause, err.remedy);
}

static void fields_take_lists_ranges_steps_and_names(void **state)
{
    (void)state;
    fires("5,10-30/20 3 * * *", NULL, "2026-01-01 00:00", "2026-01-01 03:05", "2026-01-01 03:10",
          "2026-01-01 03:30", "2026-01-02 03:05");
    fires(" 40/15\t* * * * ", NULL, "2026-12-31 23:40", "2026-12-31 23:55", "2027-01-01 00:40");
    fires("0 0 1 FEB-april/2 *", NULL, "2026-01-01 00:00", "2026-02-01 00:00", "2026-04-01 00:00",
          "2027-02-01 00:00");
    fires("0 0 * * sat-sun", NULL, "2026-01-01 00:00", "2026-01-03 00:00", "2026-01-04 00:00",
          "2026-01-10 00:00");
    fires("0 0 * * 7", NULL, "2026-01-01 00:00", "2026-01-04 00:00", "2026-01-11 00:00");
}

static void two_restricted_day_fields_mean_either_unless_one_starts_with_a_star(void **state)
{
    (void)state;
    fires("0 0 13 * fri", NULL, "2026-01-03 00:00", "2026-01-09 00:00", "2026-01-13 00:00",
          "2026-01-16 00:00");
    fires("0 0 */2 * fri", NULL, "2026-01-01 00:00", "2026-01-09 00:00", "2026-01-23 00:00");
    fires("0 0 30 2 mon", NULL, "2026-01-01 00:00", "2026-02-02 00:00");
}

static void at_words_stand_for_their_cron_lines(void **state)
{
    (void)state;
    fires("@hourly", NULL, "2026-01-01 00:00", "2026-01-01 01:00");
    fires("@daily", NULL, "2026-01-01 00:00", "2026-01-02 00:00");
    fires("@midnight", "Asia/Kathmandu", "2026-01-01 00:00", "2026-01-01 18:15");
    fires("@weekly", NULL, "2026-01-01 00:00", "2026-01-04 00:00");
    fires("@monthly", NULL, "2026-01-01 00:00", "2026-02-01 00:00");
    fires("@yearly", NULL, "2026-01-01 00:00", "2027-01-01 00:00");
    fires("@annually", NULL, "2026-01-01 00:00", "2027-01-01 00:00");
}

static void every_counts_from_the_epoch_in_any_zone(void **state)
{
    (void)state;
    fires("every 15m", NULL, "2026-01-01 00:07", "2026-01-01 00:15", "2026-01-01 00:30");
    fires("@every 1h30m", "Asia/Kathmandu", "2026-01-01 00:00", "2026-01-01 01:30");
    fires("every 7 days", NULL, "2025-12-30 00:00", "2026-01-01 00:00", "2026-01-08 00:00");
}

static void rare_dates_are_found(void **state)
{
    (void)state;
    fires("0 0 29 2 *", NULL, "2096-02-29 00:00", "2104-02-29 00:00");
    fires("0 12 29 2 */7", "Europe/Berlin", "2088-03-01 00:00", "2128-02-29 11:00");
}

static bool fires_on(time_t time)
{
    struct tm date;

    gmtime_r(&time, &date);
    return (date.tm_mday % 12 == 1 && date.tm_wday == 5)
           || (date.tm_mon == 1 && date.tm_mday >= 28);
}

/* The search counts days by itself within a month, so it is compared with the C library. */
static void the_search_keeps_to_the_calendar_from_any_day(void **state)
{
    const bs_schedule fridays = parse("0 0 */12 * fri", NULL);
    const bs_schedule february = parse("0 0 28-31 2 *", NULL);

    (void)state;
    for (int64_t from = utc("2095-01-01 00:00"); from < utc("2105-01-01 00:00"); from += DAY) {
        int64_t expected = from + DAY;

        while (!fires_on(expected))
            expected += DAY;
        assert_int_equal(
            bs_sooner(bs_schedule_next(&fridays, from), bs_schedule_next(&february, from)),
            expected);
    }
}

static void a_skipped_time_fires_when_the_gap_ends(void **state)
{
    (void)state;
    fires("30 2 * * *", "America/New_York", "2026-03-07 07:30", "2026-03-08 07:00",
          "2026-03-09 06:30");
    fires("0,30 2,3 * * *", "America/New_York", "2026-03-08 00:00", "2026-03-08 07:00",
          "2026-03-08 07:30", "2026-03-09 06:00");
    /* Samoa left out 30 December 2011. */
    fires("0 12 * * *", "Pacific/Apia", "2011-12-29 22:00", "2011-12-30 10:00", "2011-12-30 22:00");
}

static void a_repeated_time_fires_on_its_first_pass_only(void **state)
{
    (void)state;
    fires("30 1 * * *", "America/New_York", "2026-10-31 05:30", "2026-11-01 05:30",
          "2026-11-02 06:30");
    fires("30 1 * * *", "America/New_York", "2026-11-01 06:10", "2026-11-02 06:30");
}

static void a_daily_job_fires_once_a_day_wherever_the_question_is_asked_from(void **state)
{
    int64_t start = utc("2023-01-01 12:07");

    (void)state;
    for (size_t z = 0; z < BS_COUNT(zones); z++) {
        for (int half_hour = 0; half_hour < 48; half_hour++) {
            char text[32];
            int count = 0;

            snprintf(text, sizeof text, "%d %d * * *", half_hour % 2 * 30, half_hour / 2);
            const bs_schedule schedule = parse(text, zones[z]);
            for (int64_t at = start, next;
                 (next = bs_schedule_next(&schedule, at)) < start + 365 * DAY; at = next, count++) {
                assert_int_equal(bs_schedule_next(&schedule, next - 1), next);
                assert_int_equal(bs_schedule_next(&schedule, at + (next - at) / 30), next);
            }
            assert_int_equal(count, 365);
        }
    }
}

static void a_wildcard_hour_follows_real_time(void **state)
{
    int64_t start = utc("2023-01-01 00:00");

    (void)state;
    for (size_t z = 0; z < BS_COUNT(zones); z++) {
        const bs_schedule schedule = parse("*/30 * * * *", zones[z]);

        for (int64_t at = start; at < start + 365 * DAY; at += HOUR / 2)
            assert_int_equal(bs_schedule_next(&schedule, at), at + HOUR / 2);
    }
    fires("0 0-23 * * *", "America/New_York", "2026-11-01 05:00", "2026-11-01 06:00");
}

static void any_stored_time_gets_an_answer(void **state)
{
    const bs_schedule schedule = parse("0 3 * * *", "America/New_York");

    (void)state;
    assert_int_equal(bs_schedule_next(&schedule, INT64_MIN), 8 * HOUR);
    assert_int_equal(bs_schedule_next(&schedule, INT64_MAX), utc("9999-12-31 23:59") + 60);
}

static void mistakes_name_the_field_and_the_remedy(void **state)
{
    (void)state;
    refused("", NULL, "has 0", "0 3 * * *");
    refused("daily", NULL, "has 1", "@daily");
    refused("0 0 0 3 * * * *", NULL, "has 8", "0 3 * * *");
    refused("60 * * * *", NULL, "minute", "0-59");
    refused("0 24 * * *", NULL, "hour", "0-23");
    refused("0 0 0 * *", NULL, "day-of-month", "1-31");
    refused("0 0 * janx *", NULL, "month", "jan-dec");
    refused("0 0 * * 5#2", NULL, "weekday", "sun-sat");
    refused("1, * * * *", NULL, "minute", "N,M");
    refused("*/0 * * * *", NULL, "minute", "*/STEP");
    refused("*/90 * * * *", NULL, "step of 90", "every 90m");
    refused("0 22-2 * * *", NULL, "backwards", "22-23,0-2");
    refused("0 0 31 apr,jun *", NULL, "never fires", "choose a day");
    refused("@reboot", NULL, "unknown @word", "@daily");
    refused("every 15", NULL, "whole seconds", "every 15m");
    refused("every 0s", NULL, "whole seconds", "every 15m");
    refused("every 1500ms", NULL, "whole seconds", "every 15m");
}

static void an_unknown_zone_is_never_taken_for_utc(void **state)
{
    static const char *const names[] = {
        "Mars/Olympus",    "Europe",    "UTC+8",          "",
        "../zoneinfo/UTC", "right/UTC", "/etc/localtime", "leapseconds"};

    (void)state;
    for (size_t i = 0; i < BS_COUNT(names); i++)
        refused("every 1h", names[i], "time zone", "IANA");
}

static void utc_needs_no_zone_database(void **state)
{
    (void)state;
    setenv("TZDIR", BS_TESTS_DIR, 1);
    fires("@daily", "UTC", "2026-01-01 00:00", "2026-01-02 00:00");
    refused("@daily", "Europe/Berlin", "no zone database", "tzdata");
    unsetenv("TZDIR");
}

typedef struct {
    bs_schedule schedule;
    int64_t expected;
    int wrong;
} asker;

static void *ask_repeatedly(void *context)
{
    asker *a = context;

    for (int i = 0; i < 2000; i++)
        a->wrong += bs_schedule_next(&a->schedule, 0) != a->expected;
    return NULL;
}

static void threads_in_different_zones_do_not_disturb_each_other(void **state)
{
    asker askers[] = {{parse("0 12 * * *", "Asia/Tokyo"), 3 * HOUR, 0},
                      {parse("0 12 * * *", "America/New_York"), 17 * HOUR, 0}};
    pthread_t threads[BS_COUNT(askers)];
    const char *variable = getenv("TZ");

    (void)state;
    for (size_t i = 0; i < BS_COUNT(askers); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_repeatedly, &askers[i]), 0);
    for (size_t i = 0; i < BS_COUNT(askers); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(askers[i].wrong, 0);
    }
    assert_ptr_equal(getenv("TZ"), variable);
}

static void a_prefix_names_the_zone(void **state)
{
    (void)state;
    fires("CRON_TZ=Europe/Paris 0 4 * * *", NULL, "2026-03-28 03:00", "2026-03-29 02:00");
    fires("TZ=Asia/Tokyo\t@daily", "Asia/Tokyo", "2026-01-01 00:00", "2026-01-01 15:00");
    fires("CRON_TZ=Asia/Tokyo\n0 0 9 * * ?", NULL, "2026-01-01 00:00", "2026-01-02 00:00");
    fires("TZ=Etc/UTC every 1h", "UTC", "2026-01-01 00:00", "2026-01-01 01:00");
    refused("CRON_TZ=Europe/Paris 0 4 * * *", "UTC", "Europe/Paris, and `timezone` is UTC", "same");
    refused("TZ=UTC 0 4 * * *", "Asia/Tokyo", "UTC, and `timezone` is Asia/Tokyo", "same");
    refused("CRON_TZ=Mars/Olympus 0 4 * * *", NULL, "unknown time zone", "IANA");
    refused("CRON_TZ= 0 4 * * *", NULL, "time zone", "IANA");
    refused("CRON_TZ=Europe/Paris", NULL, "has 0", "0 3 * * *");
}

static void lines_of_spring_and_quartz_fire_when_they_do_there(void **state)
{
    (void)state;
    fires("0 0 3 * * ?", NULL, "2026-01-01 00:00", "2026-01-01 03:00", "2026-01-02 03:00");
    fires("00 0/30 * * * *", NULL, "2026-01-01 00:00", "2026-01-01 00:30", "2026-01-01 01:00");
    fires("0 15 10 ? * MON-FRI", NULL, "2026-01-02 10:15", "2026-01-05 10:15");
    fires("0 0 3 13 * ? *", NULL, "2026-01-01 00:00", "2026-01-13 03:00", "2026-02-13 03:00");
    fires("0 3 ? * sun", NULL, "2026-01-01 00:00", "2026-01-04 03:00", "2026-01-11 03:00");
}

static void what_schedulers_disagree_on_is_refused_by_name(void **state)
{
    (void)state;
    refused("0 0 3 ? * 2", NULL, "numbered weekday", "mon-fri");
    refused("0 0 3 * * */2", NULL, "numbered weekday", "mon-fri");
    refused("0 3 ? * 1-5", NULL, "numbered weekday", "mon-fri");
    refused("30 0 3 * * ?", NULL, "seconds field", "write 0");
    refused("0/10 * * * * *", NULL, "seconds field", "every 30s");
    refused("0 0 3 * * ? 2030", NULL, "year field", "leave it out");
    refused("0 0 3 13 * FRI", NULL, "both day fields", "?");
    refused("0 0 3 L * ?", NULL, "day-of-month", "1-31");
    /* EventBridge's six fields end with the year. */
    refused("0 3 * * ? *", NULL, "starts with seconds", "jan-dec");
    refused("0 3 ? * MON *", NULL, "starts with seconds", "0-23");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_take_lists_ranges_steps_and_names),
        cmocka_unit_test(two_restricted_day_fields_mean_either_unless_one_starts_with_a_star),
        cmocka_unit_test(at_words_stand_for_their_cron_lines),
        cmocka_unit_test(every_counts_from_the_epoch_in_any_zone),
        cmocka_unit_test(rare_dates_are_found),
        cmocka_unit_test(the_search_keeps_to_the_calendar_from_any_day),
        cmocka_unit_test(a_skipped_time_fires_when_the_gap_ends),
        cmocka_unit_test(a_repeated_time_fires_on_its_first_pass_only),
        cmocka_unit_test(a_daily_job_fires_once_a_day_wherever_the_question_is_asked_from),
        cmocka_unit_test(a_wildcard_hour_follows_real_time),
        cmocka_unit_test(any_stored_time_gets_an_answer),
        cmocka_unit_test(mistakes_name_the_field_and_the_remedy),
        cmocka_unit_test(an_unknown_zone_is_never_taken_for_utc),
        cmocka_unit_test(utc_needs_no_zone_database),
        cmocka_unit_test(threads_in_different_zones_do_not_disturb_each_other),
        cmocka_unit_test(a_prefix_names_the_zone),
        cmocka_unit_test(lines_of_spring_and_quartz_fire_when_they_do_there),
        cmocka_unit_test(what_schedulers_disagree_on_is_refused_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
