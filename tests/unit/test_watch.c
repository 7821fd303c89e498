/* MONITOR's lines, with ' for each quote. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "redis_server/watch.h"

#define LINE(command) "+1767225600.000001 [2 10.0.0.1:51234] " command

static bs_watch watch;
static bs_error err;

static int watch_for(bool has_bits)
{
    bs_member_list_free(&watch.adds);
    watch = (bs_watch){
        .database = 2, .key = bs_text("k"), .lease = bs_text("lease"), .has_bits = has_bits};
    return 0;
}

static int watch_bits(void **state)
{
    (void)state;
    return watch_for(true);
}

static bool read_line(const char *text)
{
    uint8_t line[256];
    const size_t size = strlen(text);

    for (size_t i = 0; i < size; i++)
        line[i] = text[i] == '\'' ? '"' : (uint8_t)text[i];
    return bs_watch_read(&watch, line, size, &err);
}

/* `expected` has a comma after each add. */
static void gives(const char *line, const char *expected)
{
    bs_buffer found = {0};

    assert_true(read_line(line));

    const bs_bytes *adds = bs_member_list_items(&watch.adds);
    for (size_t i = 0; i < watch.adds.count; i++)
        bs_buffer_printf(&found, "%.*s,", (int)adds[i].size, (const char *)adds[i].data);
    assert_string_equal(bs_buffer_text(&found), expected);
    bs_buffer_free(&found);
    bs_member_list_clear(&watch.adds);
}

static void fails(const char *line, const char *cause)
{
    assert_false(read_line(line));
    assert_non_null(strstr(err.cause, cause));
    assert_null(strstr(err.cause, "hunter2"));
}

static void bits_are_found_whoever_sets_them(void **state)
{
    (void)state;
    gives(LINE("'SETBIT' 'k' '42' '1'"), "42,");
    gives("+1.0 [2 lua] 'setbit' 'k' '4294967295' '1'", "4294967295,");
    gives("+1.0 [2 [::1]:6379] 'setbit' '\\x6b' '0' '1'", "0,");
    gives("+1.0 [2 unix:/run/a [b].sock] 'setbit' 'k' '1' '1'", "1,");
    gives(LINE("'BITFIELD' 'k' 'GET' 'u8' '1' 'overflow' 'SAT' 'SET' 'u1' '#2' '1' "
               "'set' 'u1' '3' '0' 'set' 'u1' '4' '1'"),
          "2,4,");
}

static void members_are_found_in_each_command(void **state)
{
    (void)state;
    watch_for(false);
    gives(LINE("'BF.ADD' 'k' '\\'\\\\\\n\\r\\t\\a\\b\\xff'"), "\"\\\n\r\t\a\b\xff,");
    gives(LINE("'bf.madd' 'k' 'a' '' 'ITEMS'"), "a,,ITEMS,");
    gives(LINE("'BF.INSERT' 'k' 'CAPACITY' '9' 'items' 'a' 'ITEMS'"), "a,ITEMS,");
    gives(LINE("'BF.MEXISTS' 'k' 'a'"), "");
    fails(LINE("'BF.LOADCHUNK' 'k' '1' 'hunter2'"), "BF.LOADCHUNK");
    fails(LINE("'BF.INSERT' 'k' 'I' 'hunter2'"), "BF.INSERT");
    assert_int_equal(watch.calls, 4);
}

static void add_commands_count_on_any_key_and_a_step_notes_the_count(void **state)
{
    (void)state;
    gives(LINE("'SETBIT' 'kk' '1' '1'"), "");
    gives("+1.0 [20 lua] 'SETBIT' 'k' '1' '1'", "");
    gives(LINE("'BITFIELD' 'k' 'GET' 'u1' '1'"), "");
    gives(LINE("'BITFIELD_RO' 'k' 'GET' 'u1' '1'"), "");
    gives(LINE("'HSET' 'lease' 'step' '7'"), "");
    gives(LINE("'SETBIT' 'k' '1' '0'"), "");
    gives(LINE("'HSET' 'lease' 'swapped' '8'"), "");
    gives(LINE("'HSET' 'other' 'step' '9'"), "");
    gives("+1.0 [0 lua] 'HSET' 'lease' 'step' '9'", "");
    assert_true(watch.calls == 4 && watch.step == 7 && watch.calls_at_step == 3);
}

static void any_other_write_to_the_key_is_a_doubt(void **state)
{
    (void)state;
    gives(LINE("'SET' 'other' 'k'"), "");
    gives(LINE("'EVAL' 'return 1' '1' 'k'"), "");
    gives(LINE("'PING'"), "");
    fails(LINE("'SET' 'k' 'hunter2'"), "ran SET on the key");
    fails(LINE("'SETRANGE' 'k' '0' 'hunter2'"), "SETRANGE");
    fails(LINE("'BITOP' 'OR' 'k' 'k' 'hunter2'"), "BITOP");
    fails(LINE("'COPY' 'hunter2' 'k' 'REPLACE'"), "COPY");
    fails(LINE("'MSET' 'a' 'hunter2' 'k' 'hunter2'"), "MSET");
    fails(LINE("'DEL' 'a' 'hunter2' 'k'"), "DEL");
    fails(LINE("'RENAME' 'hunter2' 'k'"), "RENAME");
    fails(LINE("'SETBIT' 'k' '4294967296' '1'"), "SETBIT");
    fails(LINE("'SETBIT' 'k' '-1' '1'"), "SETBIT");
    fails(LINE("'BITFIELD' 'k' 'SET' 'i1' '1' '-1'"), "BITFIELD");
}

static void command_that_only_reads_or_names_the_key_is_no_doubt(void **state)
{
    (void)state;
    gives(LINE("'BITOP' 'AND' 'tmp' 'k' 'other'"), "");
    gives(LINE("'COPY' 'k' 'backup'"), "");
    gives(LINE("'MSET' 'x' 'k'"), "");
    gives(LINE("'SPUBLISH' 'k' 'news'"), "");
    gives(LINE("'DIGEST' 'k'"), "");
}

static void line_that_may_concern_the_key_must_be_whole(void **state)
{
    static const char *const BROKEN[] = {
        "",
        "*3",
        "-ERR hunter2",
        "+1.0 [x lua] 'GET' 'hunter2'",
        LINE("'SETBIT"),
        LINE("'SETBIT' 'k"),
        LINE("'SETBIT' '\\q' '1' '1'"),
        LINE("'SETBIT' 'k' '1' '\\x3"),
        LINE("'SETBIT' 'k' ... (2 more arguments)"),
    };

    (void)state;
    for (size_t i = 0; i < BS_COUNT(BROKEN); i++)
        fails(BROKEN[i], "cannot be read");
    gives(LINE("'SET' 'other' 'hunter2"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(bits_are_found_whoever_sets_them, watch_bits),
        cmocka_unit_test_setup(members_are_found_in_each_command, watch_bits),
        cmocka_unit_test_setup(add_commands_count_on_any_key_and_a_step_notes_the_count,
                               watch_bits),
        cmocka_unit_test_setup(any_other_write_to_the_key_is_a_doubt, watch_bits),
        cmocka_unit_test_setup(command_that_only_reads_or_names_the_key_is_no_doubt, watch_bits),
        cmocka_unit_test_setup(line_that_may_concern_the_key_must_be_whole, watch_bits),
    };

    return cmocka_run_group_tests(tests, NULL, watch_bits);
}
