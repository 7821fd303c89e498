/* Redis URLs and the settings around them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "redis/redis.h"
#include "redis/url.h"

static void assert_described(const bs_redis_config *config, const char *expected)
{
    bs_buffer text = {0};

    bs_redis_config_describe(config, &text);
    assert_string_equal(bs_buffer_text(&text), expected);
    bs_buffer_free(&text);
}

static void assert_refused(const bs_redis_config *config, const char *reason)
{
    bs_error err;

    assert_false(bs_redis_config_check(config, &err));
    assert_int_equal(err.kind, BS_ERR_CONFIG);
    if (!strstr(err.cause, reason) || strstr(err.cause, "s3c"))
        fail_msg("expected \"%s\" and no password in \"%s\"", reason, err.cause);
}

static void each_address_has_one_description(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NULL, "redis://127.0.0.1:6379/0"},
        {"redis://", "redis://127.0.0.1:6379/0"},
        {"redis://:7000", "redis://127.0.0.1:7000/0"},
        {"REDIS://Cache/", "redis://cache:6379/0"},
        {"redis://app:s3cret@cache:6379/0", "redis://cache:6379/0"},
        {"redis://my_cache.internal:65535/15", "redis://my_cache.internal:65535/15"},
        {"redis://cache?db=2", "redis://cache:6379/2"},
        {"redis://cache/?db=2", "redis://cache:6379/2"},
        {"rediss://cache:6380", "rediss://cache:6380/0"},
        {"redis://[0:0:0:0:0:0:0:1]", "redis://[::1]:6379/0"},
        {"redis://[FE80::1%25eth0]:7000/1", "redis://[fe80::1%eth0]:7000/1"},
        {"unix:///run/Redis.sock", "unix:///run/Redis.sock?db=0"},
        {"unix://:s3cret@/run/a%20b@c.sock?db=3", "unix:///run/a b@c.sock?db=3"},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++)
        assert_described(&(bs_redis_config){.url = cases[i][0]}, cases[i][1]);
}

static void credentials_are_percent_decoded(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"redis://cache", "", ""},
        {"redis://:pw@cache", "", "pw"},
        {"redis://pw@cache", "", "pw"},
        {"redis://app:@cache", "app", ""},
        {"redis://a%3Ab:%2f%3F%23%25@cache", "a:b", "/?#%"},
        {"redis://app:p@ss:w+d@cache", "app", "p@ss:w+d"},
        {"unix://app:pw@/run/redis.sock", "app", "pw"},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++) {
        bs_url url;
        bs_error err;

        assert_true(bs_url_parse(cases[i][0], BS_REDIS_PORT, &url, &err));
        assert_string_equal(bs_buffer_text(&url.username), cases[i][1]);
        assert_string_equal(bs_buffer_text(&url.password), cases[i][2]);
        bs_url_free(&url);
    }
}

static void bad_urls_are_refused_without_being_quoted(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "does not start"},
        {"cache:6379", "does not start"},
        {"http://:s3cret@cache", "does not start"},
        {"redis://cache:", "port"},
        {"redis://cache:0", "port"},
        {"redis://cache:65536", "port"},
        {"redis://app:s3c/ret@cache", "port"},
        {"redis://app:s3c#ret@cache", "port"},
        {"redis://::1", "port"},
        {"redis://[::1]7000", "port"},
        {"redis://:s3c%@cache", "hex digits"},
        {"redis://:s3c%4@cache", "hex digits"},
        {"redis://:s3c%g0@cache", "hex digits"},
        {"redis://[::1", "without a ]"},
        {"redis://[]", "host"},
        {"redis://[cache]", "host"},
        {"redis://a,b", "host"},
        {"redis://cache\n", "host"},
        {"redis://cache/-1", "database"},
        {"redis://cache/1/2", "database"},
        {"redis://cache/99999999999", "database"},
        {"redis://cache/1?db=2", "database"},
        {"redis://cache?password=s3cret", "option"},
        {"redis://cache?db=1&ssl=true", "option"},
        {"unix://", "no socket path"},
        {"unix:///a%00b", "no socket path"},
        {"unix://:a@/s3cret@/run/redis.sock", "part of a password"},
        {"unix:///run/redis.sock,password=s3cret", "part of a password"},
        {"unix://run/redis.sock", "start with /"},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++)
        assert_refused(&(bs_redis_config){.url = cases[i][0]}, cases[i][1]);
}

static void overlong_addresses_are_refused_not_cut(void **state)
{
    (void)state;
    bs_buffer url = {0};

    bs_buffer_printf(&url, "redis://%0256d", 0);
    assert_refused(&(bs_redis_config){.url = url.data}, "host");
    bs_buffer_clear(&url);
    bs_buffer_printf(&url, "unix:///%0107d", 0);
    assert_refused(&(bs_redis_config){.url = url.data}, "too long");
    bs_buffer_free(&url);
}

static void tls_settings_never_fall_back_to_plain_text(void **state)
{
    (void)state;
    assert_refused(&(bs_redis_config){.url = "redis://cache", .tls.ca_file = "ca.pem"}, "is off");
    assert_refused(&(bs_redis_config){.url = "unix:///a", .tls.enabled = true}, "Unix socket");
    assert_refused(&(bs_redis_config){.url = "rediss://cache", .tls.key_file = "key.pem"},
                   "without a certificate");
    assert_described(&(bs_redis_config){.url = "redis://cache", .tls.enabled = true},
                     "rediss://cache:6379/0");
}

static void sentinel_needs_a_master_and_sound_urls(void **state)
{
    (void)state;
    const char *urls[] = {"redis://:s3cret@one", "two"};

    assert_refused(&(bs_redis_config){.sentinel.master = "main"}, "at least one");
    assert_refused(&(bs_redis_config){.sentinel = {.urls = urls, .count = 1}}, "master's name");
    assert_refused(&(bs_redis_config){.sentinel = {"main", urls, 2, NULL}}, "Sentinel 2");
    assert_described(&(bs_redis_config){.url = "redis:///4", .sentinel = {"main", urls, 1, NULL}},
                     "sentinel://one:26379/main/4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_address_has_one_description),
        cmocka_unit_test(credentials_are_percent_decoded),
        cmocka_unit_test(bad_urls_are_refused_without_being_quoted),
        cmocka_unit_test(overlong_addresses_are_refused_not_cut),
        cmocka_unit_test(tls_settings_never_fall_back_to_plain_text),
        cmocka_unit_test(sentinel_needs_a_master_and_sound_urls),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
