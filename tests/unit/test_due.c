#include "config_support.h"
#include "filter/due.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, SETTINGS = 7, SERVERS_THEN = 9 };

static bs_state history;
static bs_live live;
static bs_due_facts facts;

/* An hourly filter, whose rebuild ran from 10:50 to 10:55. It is now 10:56. */
static int up_to_date(void **state)
{
    (void)state;
    history = (bs_state){.generation = 3,
                         .started_ms = 10 * HOUR + 50 * MINUTE,
                         .finished_ms = 10 * HOUR + 55 * MINUTE,
                         .bytes = 4096,
                         .settings = SETTINGS,
                         .servers = SERVERS_THEN};
    live = (bs_live){.state = BS_LIVE_WHOLE, .bytes = 4096};
    facts = (bs_due_facts){.schedule = first(FILTER("schedule: '@hourly'"))->schedule,
                           .state = &history,
                           .live = &live,
                           .settings = SETTINGS,
                           .servers = SERVERS_THEN,
                           .now_ms = 10 * HOUR + 56 * MINUTE};
    return 0;
}

static void assert_due(const char *reason)
{
    const bs_due due = bs_due_decide(&facts);

    assert_string_equal(due.reason, reason);
    assert_true(due.now);
}

static void assert_waits(const char *reason, int64_t until_ms)
{
    const bs_due due = bs_due_decide(&facts);

    assert_string_equal(due.reason, reason);
    assert_false(due.now);
    assert_int_equal(due.at_ms, until_ms);
}

static void fail_now(int64_t failures)
{
    history.failures = failures;
    history.failed_ms = facts.now_ms;
    history.failed_settings = facts.settings;
}

static void due_from_the_scheduled_millisecond_on(void **state)
{
    (void)state;
    facts.now_ms = 11 * HOUR - 1;
    assert_waits("up to date", 11 * HOUR);
    facts.now_ms = 11 * HOUR;
    assert_due("scheduled");
    facts.now_ms = 500 * HOUR + MINUTE;
    assert_due("scheduled");
}

static void time_that_passed_during_a_rebuild_still_counts(void **state)
{
    (void)state;
    history.finished_ms = facts.now_ms = 11 * HOUR + 5 * MINUTE;
    assert_due("scheduled");
}

static void rebuild_that_began_on_the_dot_is_not_repeated(void **state)
{
    (void)state;
    history.started_ms = facts.now_ms = 11 * HOUR;
    assert_waits("up to date", 12 * HOUR);
}

static void new_or_changed_filter_is_due_at_once(void **state)
{
    (void)state;
    facts.servers++;
    assert_due("Redis restarted or failed over");
    facts.settings++;
    assert_due("its settings changed");
    history = (bs_state){0};
    assert_due("never built");
}

static void damaged_filter_is_due_but_a_grown_one_is_not(void **state)
{
    static const char damaged[] = "the live filter is missing or incomplete";
    const bs_live_state states[] = {BS_LIVE_MISSING, BS_LIVE_PARTIAL, BS_LIVE_FOREIGN};

    (void)state;
    live.bytes = 4097;
    assert_waits("up to date", 11 * HOUR);
    live.bytes = 4095;
    assert_due(damaged);
    for (size_t i = 0; i < BS_COUNT(states); i++) {
        live = (bs_live){.state = states[i], .bytes = 4096};
        assert_due(damaged);
    }
}

static void without_a_schedule_only_an_unsettled_swap_is_due(void **state)
{
    (void)state;
    facts.schedule = NULL;
    history = (bs_state){0};
    live = (bs_live){.state = BS_LIVE_MISSING};
    assert_waits("on demand only", 0);
    history.unsettled = 1;
    assert_due("the last swap never settled");
}

static void backoff_doubles_from_10_seconds_to_15_minutes(void **state)
{
    const int64_t seconds[] = {10, 20, 40, 80, 160, 320, 640, 900, 900};

    (void)state;
    facts.now_ms = 11 * HOUR;
    for (size_t i = 0; i < BS_COUNT(seconds); i++) {
        fail_now((int64_t)i + 1);
        assert_waits("backing off after a failure", facts.now_ms + seconds[i] * SECOND);
        facts.now_ms += seconds[i] * SECOND;
        assert_due("scheduled");
    }
    fail_now(INT64_MAX);
    assert_waits("backing off after a failure", facts.now_ms + 15 * MINUTE);
}

static void backoff_of_an_unsettled_filter_does_not_grow(void **state)
{
    (void)state;
    history.unsettled = 1;
    fail_now(50);
    assert_waits("backing off after a failure", facts.now_ms + 10 * SECOND);
}

static void changed_settings_end_the_backoff(void **state)
{
    (void)state;
    fail_now(5);
    facts.settings++;
    assert_due("its settings changed");
}

static void failed_extra_rebuild_does_not_make_it_due(void **state)
{
    (void)state;
    fail_now(1);
    facts.now_ms += MINUTE;
    assert_waits("up to date", 11 * HOUR);
}

static int64_t digest(const char *yaml)
{
    return bs_settings_digest(first(yaml));
}

static void digest_tells_apart_all_that_decides_the_contents(void **state)
{
    const int64_t digests[] = {
        digest(FILTER("")),
        digest(FILTER("postgres: postgresql://db/other")),
        digest(FILTER("postgres: postgresql://other/app")),
        digest(FILTER("where: w")),
        digest(FILTER("capacity: 10")),
        digest(FILTER("error_rate: 1e-9")),
        digest(FILTER("error_rate: 2e-9")),
        digest(FILTER("headroom: 30%")),
        digest(FILTER("shards: 10")),
        digest(FILTER("capture: none")),
        digest(SERVERS "filters: {a: {table: u, member: m}}"),
        digest(SERVERS "filters: {a: {table: t, member: mw}}"),
        digest(SERVERS "filters: {a: {query: t}}"),
        digest(SERVERS "filters: {a: {query: u}}"),
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(digests); i++) {
        assert_true(digests[i] >= 0);
        for (size_t j = 0; j < i; j++)
            if (digests[i] == digests[j])
                fail_msg("configs %zu and %zu have one digest", j, i);
    }
}

static void digest_covers_the_encoding(void **state)
{
    const bs_encoding encodings[] = {{.codec = 1}, {.type = 1}, {.strategy = 1}, {.funnel = 1}};
    bs_spec spec = *first(FILTER(""));
    const int64_t plain = bs_settings_digest(&spec);

    (void)state;
    for (size_t i = 0; i < BS_COUNT(encodings); i++) {
        spec.encoding = encodings[i];
        assert_int_not_equal(bs_settings_digest(&spec), plain);
    }
}

static void digest_ignores_passwords_and_pacing(void **state)
{
    const int64_t plain = digest(FILTER(""));

    (void)state;
    assert_int_equal(digest(FILTER("postgres: postgresql://:hunter2@db/app")), plain);
    assert_int_equal(digest(FILTER("schedule: '@daily'")), plain);
    assert_int_equal(digest(FILTER("jobs: 4\n    timeout: 5m\n    upload_rate: 1MB")), plain);
}

#define CASE(name) cmocka_unit_test_setup(name, up_to_date)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(due_from_the_scheduled_millisecond_on),
        CASE(time_that_passed_during_a_rebuild_still_counts),
        CASE(rebuild_that_began_on_the_dot_is_not_repeated),
        CASE(new_or_changed_filter_is_due_at_once),
        CASE(damaged_filter_is_due_but_a_grown_one_is_not),
        CASE(without_a_schedule_only_an_unsettled_swap_is_due),
        CASE(backoff_doubles_from_10_seconds_to_15_minutes),
        CASE(backoff_of_an_unsettled_filter_does_not_grow),
        CASE(changed_settings_end_the_backoff),
        CASE(failed_extra_rebuild_does_not_make_it_due),
        cmocka_unit_test(digest_tells_apart_all_that_decides_the_contents),
        cmocka_unit_test(digest_covers_the_encoding),
        cmocka_unit_test(digest_ignores_passwords_and_pacing),
    };

    return cmocka_run_group_tests(tests, NULL, unload);
}
