#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

#include "output/report.h"
#include "output/text.h"

static const bs_report built = {
    .outcome = BS_OUTCOME_REBUILT,
    .reason = "scheduled",
    .seconds = 2.5,
    .rows = 1000000,
    .nulls = 1,
    .caught_up = 12,
    .shape = {.capacity = 1250000, .shards = 2, .bits = 6000000, .hashes = 7},
    .bytes = 1500064,
    .error_rate = 0.0033,
};

static void assert_line(const bs_report *report, const char *expected)
{
    bs_buffer out = {0};

    bs_report_describe(report, &out);
    assert_string_equal(out.data, expected);
    bs_buffer_free(&out);
}

static void assert_json_ends(const bs_report *report, const char *expected)
{
    bs_buffer out = {0};

    bs_text_json_line(&out, bs_report_json(report, "users"));
    assert_true(out.size >= strlen(expected));
    assert_string_equal(out.data + out.size - strlen(expected), expected);
    bs_buffer_free(&out);
}

static void rebuild_is_told_in_full(void **state)
{
    (void)state;
    assert_line(
        &built,
        "rebuilt in 2.5 s: 1,000,000 rows, 1 NULL skipped, 0 dropped, 0 gained, 12 caught up, "
        "1.5 MB in 2 shards, error rate 0.33% (scheduled)");
    assert_json_ends(&built, "{\"filter\":\"users\",\"outcome\":\"rebuilt\",\"rows\":1000000,"
                             "\"seconds\":2.5,\"reason\":\"scheduled\",\"nulls\":1,"
                             "\"bytes\":1500064,\"shards\":2,\"capacity\":1250000,"
                             "\"bits\":12000000,\"hashes\":7,\"error_rate\":0.0033,"
                             "\"caught_up\":12,\"pause_ms\":0.0}\n");
}

static void dry_run_names_every_guard_that_would_refuse(void **state)
{
    (void)state;
    const bs_report report = {
        .outcome = BS_OUTCOME_DRY_RUN,
        .bytes = 40,
        .live_error_rate = 0.02,
        .refusals = 1U << BS_GUARD_EMPTY | 1U << BS_GUARD_SHRINK,
    };

    assert_line(
        &report,
        "dry run in 0 ms: 0 rows, 0 dropped, 0 gained, 40 B needed in the worker and in Redis, "
        "error rate 0% (now 2%); "
        "would be refused by guards empty, shrink");
    assert_json_ends(&report, "\"live_error_rate\":0.02,\"guards\":[\"empty\",\"shrink\"]}\n");
}

static void unknown_figures_are_null(void **state)
{
    (void)state;
    assert_json_ends(
        &(bs_report){.outcome = BS_OUTCOME_DRY_RUN, .error_rate = NAN, .live_error_rate = -1},
        "\"error_rate\":null,\"live_error_rate\":null,\"guards\":[]}\n");
    assert_json_ends(&(bs_report){.outcome = BS_OUTCOME_NOT_DUE}, "\"next_due\":null}\n");
}

static void refusal_carries_its_guard_cause_and_remedy(void **state)
{
    (void)state;
    const bs_report report = {
        .outcome = BS_OUTCOME_REFUSED,
        .refusals = 1U << BS_GUARD_SHRINK,
        .error = {BS_ERR_REFUSED, "fewer \xff", "allow it"},
    };

    assert_line(&report, "refused by guard shrink; no member was dropped");
    assert_json_ends(&report,
                     "\"guard\":\"shrink\",\"error\":\"fewer \\uFFFD\",\"remedy\":\"allow it\"}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rebuild_is_told_in_full),
        cmocka_unit_test(dry_run_names_every_guard_that_would_refuse),
        cmocka_unit_test(unknown_figures_are_null),
        cmocka_unit_test(refusal_carries_its_guard_cause_and_remedy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
