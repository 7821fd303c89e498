/* The file as YAML: encodings, anchors, variables, typing mistakes and limits. */
#include <uchar.h>

#include "config_support.h"

static void a_bom_and_crlf_change_nothing(void **state)
{
    const bs_spec *spec = first("\xef\xbb\xbfpostgres: ''\r\nredis: redis://cache\r\nfilters:\r\n"
                                "  a:\r\n    key: k\r\n    query: |\r\n      SELECT 1\r\n"
                                "      FROM t;\r\n");

    (void)state;
    assert_string_equal(bs_key_label_of(spec->key).text, "k");
    assert_string_equal(spec->source.query, "SELECT 1\nFROM t");
}

static void utf16_with_a_bom_is_read(void **state)
{
    bs_buffer text = {0};

    (void)state;
    bs_buffer_append(&text, "\xff\xfe", 2);
    for (const char *at = FILTER("key: k"); *at; at++)
        bs_buffer_append(&text, (char[]){*at, 0}, 2);
    assert_string_equal(bs_key_label_of(load_bytes(bs_buffer_bytes(&text))->filters->key).text,
                        "k");
    bs_buffer_free(&text);
}

static void own_keys_beat_merged_ones_and_earlier_merges_beat_later(void **state)
{
    const bs_config *config = load(SERVERS "x-one: &one {table: one, jobs: 1}\n"
                                           "x-two: &two {table: two, member: &m two, jobs: 2}\n"
                                           "filters:\n"
                                           "  a: &a {jobs: 3, <<: [*one, *two]}\n"
                                           "  b: {<<: *a, where: *m}\n");

    (void)state;
    assert_int_equal(config->count, 2);
    for (size_t i = 0; i < config->count; i++) {
        assert_string_equal(config->filters[i].source.table, "one");
        assert_string_equal(config->filters[i].source.member, "two");
        assert_int_equal(config->filters[i].source.jobs, 3);
    }
    assert_string_equal(config->filters[1].source.where, "two");
}

static void bad_anchors_and_merges_are_refused(void **state)
{
    (void)state;
    refused(FILTER("<<: *nowhere"), 7, "no earlier anchor", "&anchor");
    refused(SERVERS "x-loop: &loop [*loop]\n", 3, "no earlier anchor", "&anchor");
    refused(FILTER("<<: text"), 7, "only mappings", "<<: *anchor");
    refused(FILTER("<<: {}\n    <<: {}"), 8, "duplicate key", "[*first, *second]");
}

static void duplicate_keys_name_both_lines(void **state)
{
    (void)state;
    refused(FILTER("table: u"), 7, "duplicate key \"table\", first given on line 5", "remove");
    refused(FILTER("") "  a: {query: q}\n", 8, "duplicate key \"a\"", "rename");
}

static void stray_document_markers_are_harmless_but_two_documents_are_not(void **state)
{
    (void)state;
    assert_int_equal(load("---\n# note\n---\n" FILTER("") "---\n")->count, 1);
    refused(FILTER("") "---\nfilters: {}\n", 8, "second YAML document", "---");
}

static void syntax_errors_name_the_line_and_libyamls_cause(void **state)
{
    static const struct {
        const char *yaml;
        unsigned line;
        const char *cause;
    } cases[] = {
        {SERVERS "filters:\n\ta: {}\n", 4, "not valid YAML: found character"},
        {FILTER("key: k\n\tjobs: 2"), 8, "not valid YAML: found a tab"},
        {FILTER("where: |\n      a\n\tOR b"), 9, "not valid YAML: found a tab"},
        {FILTER("key: \"open\n    jobs: 2"), 7, "not valid YAML: found unexpected end"},
        {FILTER("jobs:2\n    key: k"), 7, "not valid YAML: could not find expected ':'"},
        {FILTER("where: a: b"), 7, "not valid YAML: mapping values"},
        {FILTER("where: \"userId\" > 0"), 7, "not valid YAML"},
        {FILTER("where: \"a ~ '\\d'\""), 7, "not valid YAML: found unknown escape"},
        {FILTER("redis: {url: ${URL}}"), 7, "not valid YAML: did not find expected ','"},
        {FILTER("key: k\n   jobs: 2"), 8, "mapping that starts on line 4"},
        {FILTER("redis: \"redis://:hunter2@cache"), 7, "not valid YAML"},
        {"`yaml\n" FILTER(""), 1, "not valid YAML: found character"},
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(cases); i++)
        refused(cases[i].yaml, cases[i].line, cases[i].cause, "indent with spaces");
}

static void typing_mistakes_get_their_own_remedy(void **state)
{
    (void)state;
    refused(FILTER("schedule: * * * * *"), 7, "not valid YAML", "\"* * * * *\"");
    refused(FILTER("schedule: */5 * * * *"), 7, "not valid YAML", "quote");
    refused(FILTER("schedule: @daily"), 7, "not valid YAML", "\"@daily\"");
    refused(FILTER("key: {{ name }}"), 7, "a key is a list or a mapping", "template");
    refused(FILTER("key: {tag}"), 7, "found a mapping", "quotes");
    refused(FILTER("where: !deleted"), 7, "tag", "quote");
    refused("%YAML 1.1\n%TAG ! x\n---\n" FILTER(""), 2, "%TAG", "remove");
    refused("\ufeff%TAG ! x\n---\n" FILTER(""), 1, "%TAG", "remove");
    refused("```yaml\n" FILTER("") "```\n", 1, "a fence of Markdown", "remove");
    refused(FILTER("key: caf\xe9"), 7, "not readable as text", "UTF-8");
    refused(FILTER("key: \"a\\0b\""), 7, "NUL", "remove");
}

static void lookalike_characters_never_reach_a_key_unnoticed(void **state)
{
    (void)state;
    refused(FILTER("key: \u201cbf:a\u201d"), 7, "curly quote", "retype");
    refused(FILTER("where: a IS\u00a0NULL"), 7, "no-break space", "retype");
    refused(FILTER("key:\u00a0k\n    jobs: 2"), 7, "no-break space", "retype");
    refused("postgres:\u00a0host=db\nredis: redis://cache\n", 1, "no-break space", "retype");
    refused(FILTER("key: bf:a\u00a0"), 7, "no-break space", "retype");
    assert_string_equal(bs_key_label_of(first(FILTER("key: \"\u201ca\""))->key).text, "\u201ca");
    assert_string_equal(first(FILTER("where: a <> '\u2019'"))->source.where, "a <> '\u2019'");
}

static void a_comment_never_swallows_the_next_line_of_sql(void **state)
{
    (void)state;
    refused(FILTER("where: >\n      a -- note\n      OR b"), 7, "-- comment", "with |");
    refused(FILTER("where: a -- note\n      OR b"), 7, "-- comment", "with |");
    assert_string_equal(first(FILTER("where: |\n      a -- note\n      OR b"))->source.where,
                        "a -- note\nOR b");
    assert_string_equal(first(FILTER("where: >\n      a -- note"))->source.where, "a -- note");
    assert_string_equal(first(FILTER("where: a = '--'\n      OR b"))->source.where,
                        "a = '--' OR b");
}

static void sql_that_a_hash_cuts_short_is_refused(void **state)
{
    static const struct {
        const char *settings;
        unsigned line;
    } cases[] = {
        {"member: doc #>> '{u,email}'", 6},
        {"member: doc\t#> path", 6},
        {"member: doc #- '{a}'", 6},
        {"member: '\"Doc\"' #>> '{a}'", 6},
        {"member: \"doc\" #>> '{a}'", 6},
        {"member: doc\n      #>> '{u,email}'", 7},
        {"member: doc  # the profile\n\n      #- '{a}'", 8},
        {"member: m\n    where: live\n      AND doc #>> '{a}' = 'b'\n      AND c", 8},
        {"query: SELECT doc #>> '{a}' FROM t", 6},
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(cases); i++) {
        char yaml[256];

        snprintf(yaml, sizeof yaml, SERVERS "filters:\n  a:\n    %s\n    %s\n",
                 cases[i].settings[0] == 'q' ? "key: k" : "table: t", cases[i].settings);
        refused(yaml, cases[i].line, "cuts the SQL short", "in quotes");
    }
}

static void cut_sql_is_refused_wherever_it_is_written(void **state)
{
    (void)state;
    refused(SERVERS "defaults:\n  member: doc #>> '{a}'\nfilters: {a: {table: t}}\n", 4,
            "defaults: member: YAML takes this #", "in quotes");
    refused("x-m: &m doc #>> '{a}'\n" SERVERS "filters: {a: {table: t, member: *m}}\n", 1,
            "filter a: member: YAML takes this #", "in quotes");
    refused("x-a: &a\n  member: doc #> '{a}'\n" SERVERS "filters: {a: {table: t, <<: *a}}\n", 2,
            "cuts the SQL short", "in quotes");
    refused(SERVERS "filters:\n  a: {table: t, member: doc #>> '{a}'\n  }\n", 4,
            "cuts the SQL short", "in quotes");
    refused(SERVERS "filters:\n  a: {member: doc #>> '{a}', table: t}\n", 4, "cuts the SQL short",
            "in quotes");
}

static void cut_sql_is_found_in_every_encoding(void **state)
{
    static const char16_t wide[] =
        u"\ufeff# \u00e9\u4e2d\U0001f600\r\n" FILTER("where: a\r\n      #>> '{b}'");
    bs_error err = {0};

    (void)state;
    refused("\ufeff# \u00e9\u4e2d\U0001f600\r\n" FILTER("where: a\r\n      #>> '{b}'"), 9,
            "cuts the SQL short", "in quotes");
    assert_null(bs_config_parse("f", (bs_bytes){(const uint8_t *)wide, sizeof wide - 2},
                                BS_UNSET_FAILS, &err));
    assert_non_null(strstr(err.cause, "f:9: filter a: where: YAML takes this #"));
}

static void ordinary_comments_and_quoted_hashes_are_kept_apart(void **state)
{
    static const char *const cases[][2] = {
        {FILTER("where: email  # the login"), "email"},
        {FILTER("where: email # the user's login (or not"), "email"},
        {FILTER("where: email #login"), "email"},
        {FILTER("where: id # 64-bit"), "id"},
        {FILTER("where: id # 2 for each user"), "id"},
        {FILTER("where: id # 2024"), "id"},
        {FILTER("where: name #- the login"), "name"},
        {FILTER("where: live #<- TODO"), "live"},
        {FILTER("where: a ## note\n    #-------\n    #=======\n    #- item"), "a"},
        {FILTER("where: a\n    # where: doc #>> '{a}'"), "a"},
        {FILTER("where: a = 'it''s (' # note"), "a = 'it''s ('"},
        {FILTER("where: a = E'\\'' || '\\' # note"), "a = E'\\'' || '\\'"},
        {FILTER("where: a$b$ = $$'$$ # note"), "a$b$ = $$'$$"},
        {FILTER("where: a /* it's */ -- it's # note"), "a /* it's */ -- it's"},
        {FILTER("where: doc#>>'{a}' = 'C#' # note"), "doc#>>'{a}' = 'C#'"},
        {FILTER("where: \"doc #>> '{a}'\" # note"), "doc #>> '{a}'"},
        {FILTER("where: | # note\n      doc\n      #>> '{a}'"), "doc\n#>> '{a}'"},
        {FILTER("where: a\n    key: it's #> no SQL"), "a"},
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(cases); i++)
        assert_string_equal(first(cases[i][0])->source.where, cases[i][1]);
}

static void an_apostrophe_does_not_hide_a_folded_sql_comment(void **state)
{
    (void)state;
    refused(FILTER("where: a /* it's */ -- note\n      OR b"), 7, "-- comment", "with |");
    refused(FILTER("where: a = E'\\'' -- note\n      OR b"), 7, "-- comment", "with |");
    refused(FILTER("where: t.\"it's\" -- note\n      OR b"), 7, "-- comment", "with |");
}

static void a_file_of_the_wrong_shape_says_what_is_expected(void **state)
{
    (void)state;
    refused("", 1, "empty", "filters:");
    refused("# only a comment\n", 1, "empty", "filters:");
    refused("- a\n", 1, "key: value", "filters:");
    refused(SERVERS, 1, "no filters", "under filters:");
    refused(SERVERS "filters:\n  - name: a\n", 3, "not a mapping", "name and a colon");
    refused(SERVERS "filters:\n  table: t\n", 4, "where a filter's name should", "indent");
    refused(SERVERS "filters:\n  a: t\n", 4, "expected settings", "indent");
    refused(SERVERS "filters:\na: {table: t}\n", 4, "unknown setting", "under \"filters:\"");
    refused(SERVERS "timezone: UTC\n", 3, "top level", "defaults");
    refused(SERVERS "filters: {--all: {query: q}}\n", 3, "name", "does not start with -");
    refused("version: 2\n" FILTER(""), 1, "not a version", "upgrade");
}

static void variables_expand_in_values_and_cannot_add_yaml(void **state)
{
    (void)state;
    setenv("BS_TEXT", "x\" #\njobs: ${BS_JOBS}", 1);
    setenv("BS_JOBS", "4\n", 1);
    setenv("BS_EMPTY", "", 1);

    const bs_spec *spec = first(FILTER("where: <${BS_TEXT}>"));
    assert_string_equal(spec->source.where, "<x\" #\njobs: ${BS_JOBS}>");
    assert_int_equal(spec->source.jobs, 2);
    assert_int_equal(first(FILTER("jobs: ${BS_JOBS}"))->source.jobs, 4);
    assert_string_equal(bs_key_label_of(first(FILTER("key: $${a}$$b$1"))->key).text, "${a}$$b$1");
    assert_string_equal(
        bs_key_label_of(first(FILTER("key: ${BS_UNSET:-a}${BS_EMPTY:-b}${BS_EMPTY}"))->key).text,
        "ab");
    assert_int_equal(load("x-unused: ${BS_UNSET}\n" FILTER(""))->count, 1);
}

static void a_variable_that_is_unset_or_empty_is_named(void **state)
{
    (void)state;
    setenv("BS_EMPTY", "", 1);
    refused(FILTER("key: a${BS_UNSET}"), 7, "BS_UNSET is not set", "set it");
    refused(FILTER("where: ${BS_EMPTY}"), 7, "${BS_EMPTY} is empty", "give it a value");
    refused(FILTER("postgres: ${BS_EMPTY}"), 7, "${BS_EMPTY} is empty", "${NAME:-}");
    assert_string_equal(first(FILTER("postgres: ${BS_EMPTY:-}"))->source.postgres, "");
    refused(FILTER("key: ${OPEN"), 7, "does not start a variable", "$${");
    refused(FILTER("key: ${A:-${B}}"), 7, "does not start a variable", "$${");
}

static void the_tz_variable_keeps_its_first_value_across_reloads(void **state)
{
    const bs_spec *spec = first(FILTER("schedule: '@daily'\n    timezone: Asia/Tokyo"));

    (void)state;
    assert_int_equal(bs_schedule_next(spec->schedule, 0), 15 * 3600);
    assert_string_equal(bs_key_label_of(first(FILTER("key: ${TZ}"))->key).text, "Europe/Lisbon");
}

static void errors_never_quote_a_password(void **state)
{
    static const char *const mistakes[] = {
        FILTER("postgres: postgresql://u:hunter2@db:port/x?nonsense"),
        FILTER("postgres: password=hunter2 oops"),
        FILTER("redis: http://u:hunter2@cache"),
        FILTER("redis: redis://u:hunter2@cache:port"),
        FILTER("redis: {url: 'redis://cache', password: *hunter2}"),
        FILTER("redis: {url: 'redis://cache', password: !hunter2 }"),
        FILTER("redis: {url: 'redis://cache', password: &hunter2 }"),
        FILTER("redis: {url: 'redis://cache', password: ab,hunter2}"),
        FILTER("redis: {url: 'redis://cache', password:hunter2}"),
        FILTER("redis: {url: 'redis://cache', password hunter2}"),
        FILTER("redis: {url: 'redis://cache', password: '${hunter2'}"),
        FILTER("redis: {url: 'redis://cache', pasword: hunter2}"),
        FILTER("timeout: redis://u:hunter2@cache"),
        FILTER("timezone: redis://u:hunter2@cache"),
        FILTER("timeout: ${BS_SECRET}"),
    };

    (void)state;
    setenv("BS_SECRET", "hunter2", 1);
    for (size_t i = 0; i < BS_COUNT(mistakes); i++)
        refused(mistakes[i], 7, "", "");
}

static void repeat(bs_buffer *text, const char *part, size_t times)
{
    while (times--)
        bs_buffer_append(text, part, strlen(part));
}

static void size_and_nesting_have_limits(void **state)
{
    bs_buffer text = {0};

    (void)state;
    repeat(&text, "[", 1000000);
    refused(text.data, 1, "more than 32 levels", "brackets");
    repeat(&text, "[", 4000000);
    refused(text.data, 0, "larger than 4 MiB", "split");

    bs_buffer_clear(&text);
    bs_buffer_printf(&text, FILTER("key: k%020000d"), 0);
    refused(text.data, 7, "longer than 16 KiB", "quote");
    bs_buffer_clear(&text);
    bs_buffer_printf(&text, FILTER("where: k%020000d"), 0);
    assert_int_equal(strlen(first(text.data)->source.where), 20001);
    bs_buffer_free(&text);
}

static void aliases_and_variables_cannot_multiply_without_limit(void **state)
{
    bs_buffer text = {0};

    (void)state;
    bs_buffer_printf(&text, "x-0: &a0 []\n");
    for (int i = 1; i < 60; i++)
        bs_buffer_printf(&text, "x-%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    refused(text.data, 19, "more than 1000000 keys and values", "fewer aliases");

    bs_buffer_clear(&text);
    bs_buffer_printf(&text, "x-0: &a %0100000d\nx-1: [", 0);
    repeat(&text, "*a,", 400);
    refused(text.data, 2, "larger than 32 MiB", "fewer aliases");

    setenv("BS_LONG", text.data, 1);
    bs_buffer_clear(&text);
    bs_buffer_printf(&text, "postgres: ");
    repeat(&text, "${BS_LONG}", 400);
    refused(text.data, 1, "larger than 32 MiB", "variables");
    bs_buffer_free(&text);
}

static void ten_thousand_filters_load_in_order_and_no_more(void **state)
{
    bs_buffer text = {0};

    (void)state;
    bs_buffer_printf(&text, SERVERS "x-base: &base {table: t, member: m}\nfilters:\n");
    for (int i = 0; i < 10000; i++)
        bs_buffer_printf(&text, "  f%d: {<<: *base, where: tenant = %d}\n", i, i);
    assert_string_equal(load(text.data)->filters[9999].source.where, "tenant = 9999");
    bs_buffer_printf(&text, "  extra: *base\n");
    refused(text.data, 4, "more than 10000 filters", "split");
    bs_buffer_free(&text);
}

static void a_damaged_file_loads_or_gets_a_placed_error(void **state)
{
    static const char marks[] = "\n\t :-#&*!|>'\"%@`{}[],$<\\0e_.\xff";
    unsigned short seed[3] = {1, 2, 3};

    (void)state;
    for (int round = 0; round < 5000; round++) {
        char text[] = "x-a: &a {jobs: 2, allow: [empty]}\n" FILTER(
            "<<: *a\n    schedule: '*/5 1-3 * jan mon'\n    capture: {column: c, overlap: 1h5m}\n"
            "    key: ${BS_UNSET:-k}\n    error_rate: 1e-1%\n    upload_rate: 1_0MB/s");
        bs_error err = {0};

        for (int i = 0; i <= round % 3; i++)
            text[(size_t)nrand48(seed) % (sizeof text - 1)] =
                marks[(size_t)nrand48(seed) % (sizeof marks - 1)];

        bs_config *config = bs_config_parse("f", bs_text(text), BS_UNSET_FAILS, &err);
        if (!config && (err.kind != BS_ERR_CONFIG || !*err.remedy || err.cause[2] == ' '))
            fail_msg("%s (%s) for:\n%s", err.cause, err.remedy, text);
        bs_config_free(config);
    }
}

static void the_example_loads_by_way_of_bloomswap_config(void **state)
{
    bs_error err = {0};

    unload(state);
    setenv("DATABASE_URL", "postgresql://db/app", 1);
    unsetenv("REDIS_URL");
    setenv("BLOOMSWAP_CONFIG", BS_TESTS_DIR "/../config/bloomswap.yaml", 1);
    loaded = bs_config_load(NULL, BS_UNSET_FAILS, &err);
    assert_string_equal(err.cause, "");
    assert_string_equal(loaded->path, getenv("BLOOMSWAP_CONFIG"));
    assert_ptr_equal(bs_config_find(loaded, "usernames", &err), loaded->filters);
    assert_null(bs_config_find(loaded, "username", &err));
    assert_string_equal(err.remedy, "did you mean \"usernames\"?");
}

static void a_path_that_cannot_be_read_is_a_config_error(void **state)
{
    bs_error err = {0};

    (void)state;
    assert_null(bs_config_load(BS_TESTS_DIR "/absent.yaml", BS_UNSET_FAILS, &err));
    assert_int_equal(err.kind, BS_ERR_CONFIG);
    assert_non_null(strstr(err.cause, "absent.yaml: No such file"));
    assert_null(bs_config_load(BS_TESTS_DIR, BS_UNSET_FAILS, &err));
    assert_non_null(strstr(err.cause, "Is a directory"));
    assert_null(bs_config_load("/dev/zero", BS_UNSET_FAILS, &err));
    assert_non_null(strstr(err.cause, "larger than 4 MiB"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bom_and_crlf_change_nothing),
        cmocka_unit_test(utf16_with_a_bom_is_read),
        cmocka_unit_test(own_keys_beat_merged_ones_and_earlier_merges_beat_later),
        cmocka_unit_test(bad_anchors_and_merges_are_refused),
        cmocka_unit_test(duplicate_keys_name_both_lines),
        cmocka_unit_test(stray_document_markers_are_harmless_but_two_documents_are_not),
        cmocka_unit_test(syntax_errors_name_the_line_and_libyamls_cause),
        cmocka_unit_test(typing_mistakes_get_their_own_remedy),
        cmocka_unit_test(lookalike_characters_never_reach_a_key_unnoticed),
        cmocka_unit_test(a_comment_never_swallows_the_next_line_of_sql),
        cmocka_unit_test(sql_that_a_hash_cuts_short_is_refused),
        cmocka_unit_test(cut_sql_is_refused_wherever_it_is_written),
        cmocka_unit_test(cut_sql_is_found_in_every_encoding),
        cmocka_unit_test(ordinary_comments_and_quoted_hashes_are_kept_apart),
        cmocka_unit_test(an_apostrophe_does_not_hide_a_folded_sql_comment),
        cmocka_unit_test(a_file_of_the_wrong_shape_says_what_is_expected),
        cmocka_unit_test(variables_expand_in_values_and_cannot_add_yaml),
        cmocka_unit_test(a_variable_that_is_unset_or_empty_is_named),
        cmocka_unit_test(the_tz_variable_keeps_its_first_value_across_reloads),
        cmocka_unit_test(errors_never_quote_a_password),
        cmocka_unit_test(size_and_nesting_have_limits),
        cmocka_unit_test(aliases_and_variables_cannot_multiply_without_limit),
        cmocka_unit_test(ten_thousand_filters_load_in_order_and_no_more),
        cmocka_unit_test(a_damaged_file_loads_or_gets_a_placed_error),
        cmocka_unit_test(the_example_loads_by_way_of_bloomswap_config),
        cmocka_unit_test(a_path_that_cannot_be_read_is_a_config_error),
    };

    setenv("TZ", "Europe/Lisbon", 1);
    return cmocka_run_group_tests(tests, NULL, unload);
}
