#include "config_support.h"
#include "filter/contents.h"
#include "filter/digest.h"

enum { ROWS = 100000, PERCENT = ROWS / 100 };

static bs_spec spec;
static bs_redis_view view;
static bs_contents contents;

/* We published ROWS members in a foreign format, under these settings. */
static int published(void **state)
{
    (void)state;
    spec = *first(FILTER("format: bitmap\n    capture: none"));
    view = (bs_redis_view){.state = {.generation = 1,
                                     .rows = ROWS,
                                     .settings = bs_settings_digest(&spec),
                                     .selection = bs_selection_digest(&spec)},
                           .live.state = BS_LIVE_WHOLE};
    contents = (bs_contents){.spec = &spec, .view = &view};
    return 0;
}

/* Each figure is in percent of ROWS. Returns the first guard that refuses, or "". */
static const char *judge(int live, int dropped, int gained)
{
    bs_refusal refusals[BS_CONTENT_GUARDS];

    contents.rows = (uint64_t)(live - dropped + gained) * PERCENT;
    contents.found = (bs_comparison){.members = (double)contents.rows,
                                     .live = live * PERCENT,
                                     .dropped = dropped * PERCENT,
                                     .gained = gained * PERCENT};
    return bs_contents_judge(&contents, refusals) > 0 ? bs_guard_names[refusals[0].guard] : "";
}

static void edit_the_selection(void)
{
    spec.source.where = "edited";
}

static void ordinary_days_are_published(void **state)
{
    (void)state;
    assert_string_equal(judge(101, 1, 0), "");
    assert_string_equal(judge(200, 100, 0), ""); /* tokens: all expired, and all replaced */
    assert_string_equal(judge(100, 30, 30), ""); /* a reload, and nobody adds */
    assert_string_equal(judge(101, 9, 18), "");  /* an import */
}

static void members_that_are_added_dropped_and_gained_are_spelt_otherwise(void **state)
{
    (void)state;
    assert_string_equal(judge(105, 5, 5), "");
    assert_string_equal(judge(109, 9, 9), "encoding");
}

static void under_other_settings_all_of_the_live_filter_counts_as_added(void **state)
{
    (void)state;
    edit_the_selection();
    assert_string_equal(judge(100, 20, 20), "encoding");
    assert_string_equal(judge(100, 0, 20), "");
    view.state = (bs_state){0};
    assert_string_equal(judge(100, 45, 45), "encoding");
}

static void lost_adds_explain_what_is_gained(void **state)
{
    (void)state;
    contents.restarted = true;
    assert_string_equal(judge(109, 9, 9), "");
    contents.restarted = false;
    view.state.unsettled = 1;
    assert_string_equal(judge(109, 9, 9), "");
    strcpy(view.state.failures.guard, "encoding");
    assert_string_equal(judge(109, 9, 9), "encoding");
}

static void lost_shard_explains_it_even_with_the_state_gone(void **state)
{
    (void)state;
    spec.format = bs_formats[0];
    view.state = (bs_state){0};
    assert_string_equal(judge(70, 7, 33), "encoding");
    view.live.state = BS_LIVE_PARTIAL;
    assert_string_equal(judge(70, 7, 33), "");
}

static void what_the_recheck_restored_was_never_added(void **state)
{
    (void)state;
    view.state.recheck.restored = 30 * PERCENT;
    assert_string_equal(judge(130, 30, 30), "");
    assert_string_equal(judge(160, 30, 0), "encoding");
}

static void rows_that_were_added_in_our_spelling_refute_another(void **state)
{
    (void)state;
    contents.confirmed = 3 * PERCENT;
    assert_string_equal(judge(106, 6, 6), "encoding");
    contents.confirmed++;
    assert_string_equal(judge(106, 6, 6), "");
}

static void rows_that_enter_by_the_clock_are_no_sign_of_a_spelling(void **state)
{
    (void)state;
    contents.reads_clock = true;
    assert_string_equal(judge(110, 10, 10), "");
    edit_the_selection();
    assert_string_equal(judge(110, 10, 10), "encoding");
}

static void ten_rows_in_another_spelling_refuse_at_any_share(void **state)
{
    (void)state;
    contents.misspelling = (bs_misspelling){"`member: lower(...)`", 9};
    assert_string_equal(judge(100, 0, 0), "");
    contents.misspelling.score = 10;
    contents.confirmed = ROWS;
    assert_string_equal(judge(100, 0, 0), "encoding");
}

static void retry_waits_for_rows_that_still_climb(void **state)
{
    (void)state;
    strcpy(view.state.failures.guard, "shrink");
    view.state.failures.settings = view.state.settings;
    view.state.failures.refused_rows = 10 * PERCENT;
    assert_string_equal(judge(100, 45, 0), "shrink");
    assert_string_equal(judge(100, 6, 0), "shrink");
    assert_string_equal(judge(100, 5, 0), "");
    contents.on_demand = true;
    assert_string_equal(judge(100, 45, 0), "");
    contents.on_demand = false;
    view.state.failures.refused_rows = 55 * PERCENT - 100;
    assert_string_equal(judge(100, 45, 0), "");
}

static void edit_that_drops_over_a_twentieth_needs_a_person(void **state)
{
    (void)state;
    edit_the_selection();
    assert_string_equal(judge(100, 5, 0), "");
    assert_string_equal(judge(100, 6, 0), "shrink");
    contents.on_demand = true;
    assert_string_equal(judge(100, 6, 0), "");
    assert_string_equal(judge(100, 51, 0), "shrink");
}

static void without_a_record_the_rows_are_held_against_the_live_count(void **state)
{
    (void)state;
    view.state = (bs_state){0};
    assert_string_equal(judge(100, 50, 0), "");
    assert_string_equal(judge(100, 94, 0), "shrink");
    assert_string_equal(judge(100, 100, 0), "empty");
}

static void lost_filter_takes_any_replacement_unless_its_clients_can_tell(void **state)
{
    (void)state;
    view.live.state = BS_LIVE_PARTIAL;
    edit_the_selection();
    assert_string_equal(judge(1, 1, 10), "");
    assert_string_equal(judge(1, 1, 0), "");
    spec.format = bs_formats[0];
    assert_string_equal(judge(0, 0, 10), "shrink");
}

#define CASE(name) cmocka_unit_test_setup(name, published)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(ordinary_days_are_published),
        CASE(members_that_are_added_dropped_and_gained_are_spelt_otherwise),
        CASE(under_other_settings_all_of_the_live_filter_counts_as_added),
        CASE(lost_adds_explain_what_is_gained),
        CASE(lost_shard_explains_it_even_with_the_state_gone),
        CASE(what_the_recheck_restored_was_never_added),
        CASE(rows_that_were_added_in_our_spelling_refute_another),
        CASE(rows_that_enter_by_the_clock_are_no_sign_of_a_spelling),
        CASE(ten_rows_in_another_spelling_refuse_at_any_share),
        CASE(retry_waits_for_rows_that_still_climb),
        CASE(edit_that_drops_over_a_twentieth_needs_a_person),
        CASE(without_a_record_the_rows_are_held_against_the_live_count),
        CASE(lost_filter_takes_any_replacement_unless_its_clients_can_tell),
    };

    return cmocka_run_group_tests(tests, NULL, unload);
}
