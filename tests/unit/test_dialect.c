/* The PostgreSQL URLs of other clients, as libpq comes to read them. */
#include <libpq-fe.h>

#include "config_support.h"
#include "postgres/dialect.h"
#include "postgres/dsn.h"

static void describe(const char *conninfo, bs_buffer *out)
{
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);

    assert_non_null(options);
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val)
            bs_buffer_printf(out, "%s=%s|", option->keyword, option->val);
    PQconninfoFree(options);
}

static void assert_means(const char *url, const char *conninfo, const char *search_path)
{
    bs_dsn dsn = {0};
    bs_buffer found = {0};
    bs_buffer wanted = {0};
    bs_error err;

    if (!bs_postgres_dsn_check(url, &err))
        fail_msg("%s: %s", url, err.cause);
    assert_true(bs_dsn_translate(url, &dsn, &err));
    describe(dsn.conninfo.data, &found);
    describe(conninfo, &wanted);
    assert_string_equal(bs_buffer_text(&found), bs_buffer_text(&wanted));
    assert_string_equal(bs_buffer_text(&dsn.search_path), search_path);
    bs_buffer_free(&found);
    bs_buffer_free(&wanted);
    bs_dsn_free(&dsn);
}

static void each_clients_url_names_the_same_database(void **state)
{
    static const char *const urls[] = {
        "postgresql+psycopg2://me:pw@db:5433/app",
        "postgresql+psycopg_async://me:pw@db:5433/app",
        "postgresql+asyncpg://me:pw@db:5433/app?prepared_statement_cache_size=0",
        "postgis://me:pw@db:5433/app?pool=5&encoding=unicode&reconnect=true",
        "pgsql://me:pw@db:5433/app?serverVersion=16&charset=utf8",
        "ecto://me:pw@db:5433/app?pool_size=10&ssl=false",
        "POSTGRES://me:pw@db:5433/app?pool_max_conns=10&default_query_exec_mode=exec",
        "postgres://me:pw@db:5433/app?pgbouncer=true&connection_limit=1&pool_timeout=0",
        "jdbc:postgresql://db:5433/app?user=me&password=pw",
        "jdbc:postgresql://db:5433/app?user=me&password=pw&ApplicationName=shop&tcpKeepAlive=true",
        "jdbc:postgresql://db:5433/app?user=me&password=pw&prepareThreshold=0&connectTimeout=5&",
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(urls); i++)
        assert_means(urls[i], "user=me password=pw host=db port=5433 dbname=app", "");
}

static void options_get_their_own_clients_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"jdbc:postgresql://?password=a+b%2B==", "password='a b+=='"},
        {"postgresql://?password=a+b&pool=1", "password=a+b"},
        {"postgresql+psycopg://?options=-c+a%3Db", "options='-c a=b'"},
        {"jdbc:postgresql://a,b/?targetServerType=primary",
         "host=a,b port=, target_session_attrs=primary"},
        {"jdbc:postgresql://?channelBinding=require", "channel_binding=require"},
        {"jdbc:postgresql://?gssEncMode=require", "gssencmode=require"},
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(cases); i++)
        assert_means(cases[i][0], cases[i][1], "");
}

#define UNVERIFIED "sslfactory=org.postgresql.ssl.NonValidatingFactory"

static void tls_is_never_weaker_than_the_applications(void **state)
{
    static const char *const cases[][2] = {
        {"jdbc:postgresql://?ssl=true", "sslmode=verify-full"},
        {"jdbc:postgresql://?ssl", "sslmode=verify-full"},
        {"jdbc:postgresql://?sslmode=verify-ca&ssl=true", "sslmode=verify-ca"},
        {"jdbc:postgresql://?sslmode=verify-ca&ssl=false", "sslmode=verify-ca"},
        {"jdbc:postgresql://?" UNVERIFIED "&ssl=true", "sslmode=require"},
        {"jdbc:postgresql://?sslmode=verify-full&" UNVERIFIED, "sslmode=verify-full"},
        {"postgresql+asyncpg://?ssl=verify-ca", "sslmode=verify-ca"},
        {"postgresql://?sslmode=verify-full&ssl=true", "sslmode=verify-full"},
        {"postgresql://?sslmode=verify-ca&requiressl=1", "sslmode=verify-ca"},
        {"postgresql://?sslmode=require&requiressl=0", "sslmode=require"},
        {"postgresql://?ssl=1", "sslmode=verify-full"},
        {"postgresql://?sslmode=no-verify", "sslmode=require"},
        {"postgresql://?sslaccept=strict&sslmode=require", "sslmode=verify-full"},
        {"postgresql://?sslmode=require&sslaccept=accept_invalid_certs", "sslmode=require"},
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(cases); i++)
        assert_means(cases[i][0], cases[i][1], "");
}

static void schema_is_one_exact_name_and_the_others_are_lists(void **state)
{
    (void)state;
    assert_means("postgresql://db?schema=public", "host=db", "\"public\"");
    assert_means("postgresql://db?schema=My,%22App", "host=db", "\"My,\"\"App\"");
    assert_means("jdbc:postgresql://db?currentSchema=%22A%22,b", "host=db", "\"A\",b");
    assert_means("postgres://db?search_path=a,b", "host=db", "a,b");
    assert_means("postgres://db?schema_search_path=a", "host=db", "a");
}

static void what_libpq_reads_keeps_its_meaning_and_its_digest(void **state)
{
    static const char *const texts[] = {
        "",
        "host=db dbname=app options='-c search_path=a'",
        "postgres://",
        "postgres://app:a?b=c@db/my+app?application_name=a+b%20c",
        "postgres://db/app?ssl=true",
        "postgres://db/app?sslmode=disable&ssl=true",
        "postgres://db/app?requiressl=1&connect_timeout=3&keepalives=0&sslrootcert=",
        "postgres://db?sslrootcert=/a&user=b@c&%68ost=other&dbname=app",
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(texts); i++)
        assert_means(texts[i], texts[i], "");
    assert_int_equal(bs_postgres_dsn_digest("postgres://db:5433/app?sslmode=require", true),
                     UINT64_C(0xe858333962922a16));
}

static void digest_tells_schemas_apart_but_not_clients(void **state)
{
    const uint64_t plain = bs_postgres_dsn_digest("postgres://db/app", true);

    (void)state;
    assert_int_equal(bs_postgres_dsn_digest("jdbc:postgresql://db/app?pool=1", true), plain);
    assert_int_not_equal(bs_postgres_dsn_digest("postgres://db/app?schema=a", true), plain);
    assert_int_equal(bs_postgres_dsn_digest("postgres://db/app?schema=a", false),
                     bs_postgres_dsn_digest("postgres://db/app", false));
}

static void other_options_are_named_without_their_values(void **state)
{
    static const char *const cases[][2] = {
        {"postgres://db/app?shema=hunter2", "option shema is unknown"},
        {"postgres://db/app?schema=", "option schema is unknown"},
        {"postgres://db/app?sslidentity=hunter2.p12", "option sslidentity is"},
        {"postgres://db/app?sslaccept=hunter2", "option sslaccept is"},
        {"postgres://db/app?TimeZone=hunter2", "option TimeZone is"},
        {"postgres://db/app?encoding=hunter2", "option encoding is"},
        {"postgres://db/app?schema=a&search_path=hunter2", "option search_path contradicts"},
        {"postgres://db/app?password=hunter2%", "option password has %00, or a %"},
        {"postgres://db/app?schema=a%00hunter2", "option schema has %00"},
        {"jdbc:postgresql://db/app?socketFactory=hunter2", "option socketFactory is"},
        {"jdbc:postgresql://db/app?sslfactory=hunter2", "option sslfactory is"},
        {"jdbc:postgresql://db/app?user=a&password=b&hunter2=c", "option number 3"},
        {"jdbc:postgresql://db/app?password:hunter2", "option number 1"},
        {"postgresql+psycopg2://app:4321/a?hunter2=b@db", "option number 1"},
        {"postgresql+psycopg2://app:a/hunter2@db/app", "where the password ends"},
        {"prisma+postgres://db/?api_key=hunter2", "not a PostgreSQL URI"},
        {"jdbc:mysql://db/app?password=hunter2", "not a PostgreSQL URI"},
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(cases); i++) {
        setenv("BS_URL", cases[i][0], 1);
        refused(FILTER("postgres: ${BS_URL}"), 7, cases[i][1], "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_clients_url_names_the_same_database),
        cmocka_unit_test(options_get_their_own_clients_meaning),
        cmocka_unit_test(tls_is_never_weaker_than_the_applications),
        cmocka_unit_test(schema_is_one_exact_name_and_the_others_are_lists),
        cmocka_unit_test(what_libpq_reads_keeps_its_meaning_and_its_digest),
        cmocka_unit_test(digest_tells_schemas_apart_but_not_clients),
        cmocka_unit_test(other_options_are_named_without_their_values),
    };

    return cmocka_run_group_tests(tests, NULL, unload);
}
