/* The rules that depend on a filter's format. */
#include "config_support.h"

/* One filter, all on line 3. */
#define WITH(settings) SERVERS "filters: {a: {table: t, member: m, " settings "}}\n"

static void encoding_words_ignore_case(void **state)
{
    const bs_spec *spec = first(WITH("format: Redisson, codec: KRYO5, type: long, capture: none"));

    (void)state;
    assert_string_equal(spec->format->name, "redisson");
    assert_int_equal(spec->encoding.codec, BS_CODEC_KRYO5);
    assert_int_equal(spec->encoding.type, BS_TYPE_LONG);

    spec = first(WITH("format: guava, strategy: Helper32, funnel: string_twice, capacity: 9, "
                      "error_rate: 1%, capture: none"));
    assert_int_equal(spec->encoding.strategy, BS_STRATEGY_HELPER32);
    assert_int_equal(spec->encoding.funnel, BS_FUNNEL_STRING_TWICE);
}

static void what_redis_does_not_record_must_be_given(void **state)
{
    (void)state;
    refused(WITH("format: redisson, capture: none"), 3, "needs codec", "kryo5");
    refused(WITH("format: guava, capture: none, capacity: 9"), 3, "error_rate", "application");
    refused(WITH("format: guava, capture: none, error_rate: 1%"), 3, "capacity", "application");
    refused(WITH("format: gozero, capture: none"), 3, "needs bits", "bloom.New");
}

static void gozero_has_as_many_bits_as_a_string_may(void **state)
{
    (void)state;
    assert_int_equal(first(WITH("format: gozero, capture: none, bits: 4294967296"))->bits,
                     BS_MAX_STRING_BITS);
    refused(WITH("format: gozero, capture: none, bits: 4294967297"), 3, "bits", "");
    refused(WITH("format: gozero, capture: none, bits: 0"), 3, "bits", "");
}

static void foreign_formats_must_choose_a_capture_other_than_journal(void **state)
{
    (void)state;
    refused(WITH("format: bitmap"), 3, "format bitmap needs capture", "trigger");
    refused(WITH("format: bitmap, capture: journal"), 3, "needs format native", "trigger");
}

static void another_formats_setting_is_an_error_on_the_filter(void **state)
{
    (void)state;
    refused(FILTER("codec: kryo5"), 7, "codec does not apply to format native", "redisson");
    refused(FILTER("type: Long"), 7, "does not apply", "redisson or guava");
    refused(FILTER("strategy: mitz32"), 7, "does not apply", "guava");
    refused(FILTER("funnel: long"), 7, "does not apply", "guava");
    refused(WITH("format: redisbloom, shards: 2"), 3, "does not apply", "native");
    refused(WITH("format: bitmap, capacity: 9"), 3, "does not apply", "remove it");
    refused(FILTER("bits: 9"), 7, "bits does not apply to format native", "gozero");
    refused(WITH("format: gozero, bits: 9, capacity: 9"), 3, "capacity does not", "remove it");
    refused(WITH("format: gozero, bits: 9, error_rate: 1%"), 3, "error_rate does not", "remove it");
    refused(WITH("format: gozero, bits: 9, headroom: 1%"), 3, "headroom does not", "remove it");
}

static void another_formats_setting_is_ignored_in_defaults(void **state)
{
    const bs_spec *spec = first(
        "defaults: {codec: kryo5, type: Long, strategy: mitz32, funnel: long, shards: 4,\n"
        "           capacity: 9, error_rate: 1%, bits: 9}\n" WITH("format: bitmap, capture: none"));

    (void)state;
    assert_memory_equal(&spec->encoding, &(bs_encoding){0}, sizeof spec->encoding);
    assert_true(spec->shards == 0 && spec->capacity == 0 && spec->error_rate == 0
                && spec->bits == 0);
}

static void follow_needs_a_trigger_and_plain_bits(void **state)
{
    (void)state;
    assert_int_equal(first(WITH("format: bitmap, capture: trigger, follow: 2s"))->follow_ms, 2000);
    refused(WITH("follow: 2s"), 3, "no other capture sees deletes", "capture: trigger");
    refused(WITH("format: redisbloom, capture: trigger, follow: 2s"), 3, "clears single bits",
            "follow: off");
}

static void monitor_needs_a_foreign_format_and_a_capture_that_sees_rows(void **state)
{
    (void)state;
    assert_true(first(WITH("format: bitmap, capture: reread, monitor: true"))->capture.monitor);
    assert_false(first("defaults: {monitor: true}\n" WITH("format: native"))->capture.monitor);
    refused(WITH("monitor: true"), 3, "does not apply to format native", "journal");
    refused(WITH("format: bitmap, capture: none, monitor: true"), 3, "capture: none", "trigger");
    refused(WITH("format: bitmap, capture: trigger, follow: 2s, monitor: true"), 3, "follow",
            "monitor: false");
}

static void only_filters_on_a_monitored_server_give_way(void **state)
{
    const bs_spec *specs =
        load(SERVERS "filters:\n"
                     "  a: {query: q}\n"
                     "  b: {query: q, format: bitmap, capture: reread, monitor: true}\n"
                     "  c: {query: q, redis: redis://other}\n")
            ->filters;

    (void)state;
    assert_true(specs[0].meets_monitors && specs[1].meets_monitors && !specs[2].meets_monitors);
}

static void only_native_filters_reserve_shard_keys(void **state)
{
    (void)state;
    assert_int_equal(
        load(FILTER("key: b:shard:1") "  b: {query: q, format: bitmap, capture: none}\n")->count,
        2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encoding_words_ignore_case),
        cmocka_unit_test(what_redis_does_not_record_must_be_given),
        cmocka_unit_test(gozero_has_as_many_bits_as_a_string_may),
        cmocka_unit_test(foreign_formats_must_choose_a_capture_other_than_journal),
        cmocka_unit_test(another_formats_setting_is_an_error_on_the_filter),
        cmocka_unit_test(another_formats_setting_is_ignored_in_defaults),
        cmocka_unit_test(follow_needs_a_trigger_and_plain_bits),
        cmocka_unit_test(monitor_needs_a_foreign_format_and_a_capture_that_sees_rows),
        cmocka_unit_test(only_filters_on_a_monitored_server_give_way),
        cmocka_unit_test(only_native_filters_reserve_shard_keys),
    };

    return cmocka_run_group_tests(tests, NULL, unload);
}
