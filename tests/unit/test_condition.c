#include <math.h>

#include "config_support.h"
#include "filter/condition.h"
#include "filter/digest.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE };

static const char DAMAGED[] = "the live filter is missing or incomplete";
static const char AFTER_FAILURE[] = "backing off after a failure";
static const char AFTER_REPEATS[] = "backing off, as rebuilds keep being called for";

static bs_spec spec;
static bs_redis_view view;
static bs_state *const history = &view.state;
static bs_facts facts;

/* An hourly filter, whose rebuild ran from 10:50 to 10:55. It is now 10:56. */
static int up_to_date(void **state)
{
    (void)state;
    spec = *first(FILTER("schedule: '@hourly'\n    recheck: off"));
    view = (bs_redis_view){.state = {.generation = 3,
                                     .started_ms = 10 * HOUR + 50 * MINUTE,
                                     .finished_ms = 10 * HOUR + 55 * MINUTE,
                                     .bytes = 4096,
                                     .settings = bs_settings_digest(&spec)},
                           .live = {.state = BS_LIVE_WHOLE, .bytes = 4096}};
    facts = (bs_facts){.spec = &spec,
                       .view = &view,
                       .error_rate = 0.005,
                       .rebuilt_error_rate = 0.005,
                       .target_error_rate = 0.01,
                       .now_ms = 10 * HOUR + 56 * MINUTE};
    return 0;
}

static bs_condition judge(void)
{
    facts.settings = bs_settings_digest(&spec);
    return bs_condition_judge(&facts);
}

static void assert_due(const char *reason)
{
    const bs_condition condition = judge();

    assert_string_equal(condition.reason, reason);
    assert_int_equal(condition.work, BS_WORK_REBUILD);
}

static void assert_waits(const char *reason, int64_t until_ms)
{
    const bs_condition condition = judge();

    assert_string_equal(condition.reason, reason);
    assert_int_equal(condition.work, BS_WORK_NONE);
    assert_int_equal(condition.due_ms, until_ms);
    assert_int_equal(condition.waiting, reason == AFTER_FAILURE || reason == AFTER_REPEATS);
}

static void assert_health(const char *health)
{
    const bs_condition condition = judge();

    assert_string_equal(bs_condition_health(&condition), health);
    assert_int_equal(condition.error.remedy[0] == '\0', strcmp(health, "ok") == 0);
}

static void fail_now(int64_t failures)
{
    history->failures.count = failures;
    history->failures.version_at_ms = history->failures.at_ms = facts.now_ms;
    history->failures.version = BS_VERSION_NUMBER;
    history->failures.settings = bs_settings_digest(&spec);
    history->failures.lacked_members = judge().may_lack_members;
    strcpy(history->failures.remedy, "mend it");
}

static void succeed_now(void)
{
    history->repeats = judge().repeats;
    history->started_ms = history->finished_ms = facts.now_ms;
}

static void due_from_the_scheduled_millisecond_on(void **state)
{
    (void)state;
    facts.now_ms = 11 * HOUR - 1;
    assert_waits("up to date", 11 * HOUR);
    facts.now_ms = 11 * HOUR;
    assert_due("scheduled");
    assert_health("ok");
    facts.now_ms = 500 * HOUR + MINUTE;
    assert_due("scheduled");
    assert_health("overdue");
}

static void time_that_passed_during_a_rebuild_still_counts(void **state)
{
    (void)state;
    history->finished_ms = facts.now_ms = 11 * HOUR + 5 * MINUTE;
    assert_due("scheduled");
}

static void rebuild_that_began_on_the_dot_is_not_repeated(void **state)
{
    (void)state;
    history->started_ms = facts.now_ms = 11 * HOUR;
    assert_waits("up to date", 12 * HOUR);
}

static void changed_filter_is_due_only_if_it_has_a_schedule(void **state)
{
    (void)state;
    spec.capacity++;
    assert_due("its settings changed");
    spec.schedule = NULL;
    assert_waits("on demand only", 0);
}

static void filter_with_no_record_is_due_without_a_schedule_until_it_is_added_to(void **state)
{
    (void)state;
    spec.schedule = NULL;
    *history = (bs_state){0};
    assert_due("never built");
    assert_health("unchecked");
    history->settings = bs_settings_digest(&spec);
    history->recheck.checked_ms = facts.now_ms;
    assert_waits("on demand only", 0);
    assert_health("ok");
    view.live.state = BS_LIVE_MISSING;
    assert_due("never built");
}

static void damaged_filter_is_due_without_a_schedule_but_a_grown_one_is_not(void **state)
{
    const bs_live_state states[] = {BS_LIVE_MISSING, BS_LIVE_PARTIAL, BS_LIVE_FOREIGN};

    (void)state;
    spec.schedule = NULL;
    view.live.bytes = 4097;
    assert_waits("on demand only", 0);
    view.live.bytes = 4095;
    assert_due(DAMAGED);
    assert_health("missing");
    for (size_t i = 0; i < BS_COUNT(states); i++) {
        view.live = (bs_live){.state = states[i], .bytes = 4096};
        assert_due(DAMAGED);
        assert_health("missing");
    }
}

static void smaller_filter_of_a_rebuild_at_work_is_no_damage(void **state)
{
    (void)state;
    view.live.bytes = 2048;
    facts.leased = true;
    assert_health("ok");
    facts.followed = true;
    assert_health("missing");
}

static void restart_and_unfinished_resize_make_any_built_filter_due(void **state)
{
    (void)state;
    spec.schedule = NULL;
    view.live.mixed = true;
    assert_due("a resize was left unfinished");
    history->nodes.servers++;
    assert_due("Redis restarted or failed over");
    assert_health("missing");
}

static void unsettled_mark_is_a_followers_own_affair(void **state)
{
    (void)state;
    history->unsettled = 1;
    assert_due("the last swap never settled");
    assert_health("failed");
    facts.leased = true;
    assert_health("ok");
    facts.followed = true;
    assert_waits("up to date", 11 * HOUR);
}

static void times_in_the_future_are_distrusted(void **state)
{
    (void)state;
    history->started_ms = facts.now_ms + 4 * MINUTE;
    assert_health("ok");
    fail_now(1);
    history->repeats = 20;
    history->started_ms = history->finished_ms = history->failures.at_ms =
        facts.now_ms + 6 * MINUTE;
    assert_due("the last rebuild is dated in the future");
    history->failures.count = 0;
    assert_health("overdue");
}

static void failure_makes_it_due_after_a_backoff_that_doubles_to_15_minutes(void **state)
{
    const int64_t seconds[] = {10, 20, 40, 80, 160, 320, 640, 900, 900};

    (void)state;
    spec.schedule = NULL;
    for (size_t i = 0; i < BS_COUNT(seconds); i++) {
        fail_now((int64_t)i + 1);
        assert_waits(AFTER_FAILURE, facts.now_ms + seconds[i] * SECOND);
        assert_health("failed");
        facts.now_ms += seconds[i] * SECOND;
        assert_due("the last try failed");
    }
    fail_now(INT64_MAX);
    assert_waits(AFTER_FAILURE, facts.now_ms + 15 * MINUTE);
}

static void filter_that_may_lack_members_waits_less(void **state)
{
    (void)state;
    fail_now(50);
    view.live.state = BS_LIVE_MISSING;
    assert_due(DAMAGED);
    fail_now(51);
    assert_waits(AFTER_FAILURE, facts.now_ms + MINUTE);
    history->failures.refused = 1;
    assert_waits(AFTER_FAILURE, facts.now_ms + 15 * MINUTE);
    history->unsettled = 1;
    assert_waits(AFTER_FAILURE, facts.now_ms + 10 * SECOND);
}

static void changed_settings_end_the_backoff(void **state)
{
    (void)state;
    fail_now(5);
    spec.capacity++;
    assert_due("its settings changed");
    spec.schedule = NULL;
    assert_due("the last try failed");
}

static void failure_of_an_older_version_does_not_hold_this_one_back(void **state)
{
    (void)state;
    fail_now(9);
    history->failures.version--;
    assert_due("the last try failed");
    history->failures.version += 2;
    assert_waits(AFTER_FAILURE, facts.now_ms + 15 * MINUTE);
    history->failures.at_ms++; /* by a version that records none */
    assert_due("the last try failed");
}

static void failure_under_other_settings_is_nothing_to_those_of_the_live_filter(void **state)
{
    (void)state;
    fail_now(1);
    history->failures.settings++;
    assert_waits("up to date", 11 * HOUR);
    assert_health("ok");
}

static void overfull_filter_is_due_only_if_a_rebuild_would_mend_it(void **state)
{
    static const char outgrown[] = "the set has outgrown the filter";

    (void)state;
    facts.error_rate = 0.02;
    assert_health("ok");
    facts.error_rate = facts.rebuilt_error_rate = 0.021;
    assert_due(outgrown);
    spec.capacity = 1000;
    history->settings = bs_settings_digest(&spec);
    assert_waits("up to date", 11 * HOUR);
    assert_health("overfull");
    facts.rebuilt_error_rate = 0.01;
    assert_due(outgrown);
    facts.target_error_rate = NAN;
    assert_health("ok");
}

static void rebuilds_that_mend_nothing_back_off_until_one_lasts(void **state)
{
    const int64_t seconds[] = {10, 20, 40, 80};

    (void)state;
    spec.schedule = NULL;
    facts.to_follow = true;
    for (int i = 0; i < 4; i++) {
        succeed_now();
        assert_due("following starts with a rebuild");
    }
    for (size_t i = 0; i < BS_COUNT(seconds); i++) {
        succeed_now();
        assert_waits(AFTER_REPEATS, facts.now_ms + seconds[i] * SECOND);
        facts.now_ms += seconds[i] * SECOND;
    }
    facts.now_ms += HOUR;
    succeed_now();
    assert_due("following starts with a rebuild");
}

static void schedule_is_kept_however_many_repeats_there_were(void **state)
{
    (void)state;
    history->repeats = 50;
    facts.now_ms = 11 * HOUR;
    assert_due("scheduled");
    assert_int_equal(judge().repeats, 0);
}

static void follower_has_two_intervals_and_ten_seconds_to_make_progress(void **state)
{
    (void)state;
    spec.follow_ms = SECOND;
    assert_health("stalled");
    history->followed_ms = facts.now_ms - 12 * SECOND;
    assert_health("ok");
    history->followed_ms--;
    facts.leased = true;
    assert_health("ok");
    facts.followed = true;
    assert_health("stalled");
}

static void assert_recheck_at(int64_t ms)
{
    const bs_condition condition = judge();

    assert_int_equal(condition.recheck_ms, ms);
    assert_int_equal(condition.work == BS_WORK_RECHECK, ms > 0 && ms <= facts.now_ms);
}

static void recheck_recurs_unless_a_rebuild_is_due_or_a_follower_is_at_work(void **state)
{
    (void)state;
    spec.recheck_ms = MINUTE;
    assert_recheck_at(history->started_ms + 54 * SECOND);
    history->recheck.checked_ms = facts.now_ms;
    assert_recheck_at(facts.now_ms + 54 * SECOND);
    facts.now_ms += 54 * SECOND;
    assert_recheck_at(facts.now_ms);
    facts.followed = true;
    assert_recheck_at(0);
    facts.followed = false;
    facts.now_ms = 11 * HOUR;
    assert_due("scheduled");
    assert_true(judge().recheck_is_due);
}

static void rechecks_of_one_server_take_a_fiftieth_of_the_time(void **state)
{
    (void)state;
    spec.recheck_ms = MINUTE;
    history->recheck = (bs_recheck_state){.checked_ms = facts.now_ms, .cost_us = 2000000};
    assert_recheck_at(facts.now_ms + 100 * SECOND);
    spec.filters_on_server = 30;
    assert_recheck_at(facts.now_ms + 3000 * SECOND);
}

static void rechecks_go_on_after_a_failure_but_only_under_the_settings_on_record(void **state)
{
    (void)state;
    spec.recheck_ms = MINUTE;
    fail_now(9);
    assert_recheck_at(history->started_ms + 54 * SECOND);
    assert_health("failed");
    spec.source.where = "edited";
    fail_now(9);
    assert_recheck_at(0);
}

static void recheck_that_is_owed_comes_at_once_and_a_failed_one_within_a_minute(void **state)
{
    (void)state;
    assert_recheck_at(0);
    history->recheck.owed = 1;
    assert_recheck_at(facts.now_ms);
    history->recheck.failed_ms = facts.now_ms;
    assert_recheck_at(facts.now_ms + MINUTE);
    spec.recheck_ms = 6 * HOUR;
    assert_recheck_at(facts.now_ms + MINUTE);
    assert_health("ok");
}

static void recheck_that_is_long_overdue_makes_it_unchecked(void **state)
{
    (void)state;
    spec.recheck_ms = MINUTE;
    facts.now_ms = history->started_ms + 2 * 54 * SECOND + 5 * MINUTE;
    assert_health("ok");
    facts.now_ms++;
    assert_health("unchecked");
    facts.leased = true;
    assert_health("ok");
}

#define CASE(name) cmocka_unit_test_setup(name, up_to_date)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(due_from_the_scheduled_millisecond_on),
        CASE(time_that_passed_during_a_rebuild_still_counts),
        CASE(rebuild_that_began_on_the_dot_is_not_repeated),
        CASE(changed_filter_is_due_only_if_it_has_a_schedule),
        CASE(filter_with_no_record_is_due_without_a_schedule_until_it_is_added_to),
        CASE(damaged_filter_is_due_without_a_schedule_but_a_grown_one_is_not),
        CASE(smaller_filter_of_a_rebuild_at_work_is_no_damage),
        CASE(restart_and_unfinished_resize_make_any_built_filter_due),
        CASE(unsettled_mark_is_a_followers_own_affair),
        CASE(times_in_the_future_are_distrusted),
        CASE(failure_makes_it_due_after_a_backoff_that_doubles_to_15_minutes),
        CASE(filter_that_may_lack_members_waits_less),
        CASE(changed_settings_end_the_backoff),
        CASE(failure_of_an_older_version_does_not_hold_this_one_back),
        CASE(failure_under_other_settings_is_nothing_to_those_of_the_live_filter),
        CASE(overfull_filter_is_due_only_if_a_rebuild_would_mend_it),
        CASE(rebuilds_that_mend_nothing_back_off_until_one_lasts),
        CASE(schedule_is_kept_however_many_repeats_there_were),
        CASE(follower_has_two_intervals_and_ten_seconds_to_make_progress),
        CASE(recheck_recurs_unless_a_rebuild_is_due_or_a_follower_is_at_work),
        CASE(rechecks_of_one_server_take_a_fiftieth_of_the_time),
        CASE(rechecks_go_on_after_a_failure_but_only_under_the_settings_on_record),
        CASE(recheck_that_is_owed_comes_at_once_and_a_failed_one_within_a_minute),
        CASE(recheck_that_is_long_overdue_makes_it_unchecked),
    };

    return cmocka_run_group_tests(tests, NULL, unload);
}
