/* Commands into bytes and bytes into replies, with no server. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "redis/cluster.h"
#include "redis/queue.h"

static bs_reply *parsed(const char *wire)
{
    bs_error err;
    bs_reply *reply = NULL;
    bs_parser *parser = bs_parser_new(&err);

    /* A byte at a time, as a slow network could deliver it. */
    for (; *wire; wire++) {
        assert_null(reply);
        assert_true(bs_parser_feed(parser, wire, 1, &err));
        assert_true(bs_parser_next(parser, &reply, &err));
    }
    assert_non_null(reply);
    assert_true(bs_parser_is_empty(parser));
    bs_parser_free(parser);
    return reply;
}

static void arguments_are_binary_safe(void **state)
{
    (void)state;
    static const char expected[] = "*5\r\n$1\r\nX\r\n$3\r\n\r\0\n\r\n$0\r\n\r\n$1\r\n0\r\n"
                                   "$20\r\n-9223372036854775808\r\n";
    bs_queue queue = {0};
    bs_error err;

    bs_queue_command(&queue, 0, "X");
    bs_queue_bytes(&queue, (bs_bytes){(const uint8_t *)"\r\0\n", 3});
    bs_queue_bytes(&queue, (bs_bytes){0});
    bs_queue_int(&queue, 0);
    bs_queue_int(&queue, INT64_MIN);
    assert_true(bs_queue_seal(&queue, &err));
    assert_int_equal(queue.wire.size, sizeof expected - 1);
    assert_memory_equal(queue.wire.data, expected, sizeof expected);
    bs_queue_free(&queue);
}

static void commands_of_any_length_lie_end_to_end(void **state)
{
    (void)state;
    bs_queue queue = {0};
    bs_buffer expected = {0};
    bs_error err;

    for (int count = 1; count <= 120; count++) {
        bs_queue_command(&queue, 0, "X");
        bs_buffer_printf(&expected, "*%d\r\n$1\r\nX\r\n", count);
        for (int i = 1; i < count; i++) {
            bs_queue_int(&queue, 100 + i);
            bs_buffer_printf(&expected, "$3\r\n%d\r\n", 100 + i);
        }
    }
    assert_true(bs_queue_seal(&queue, &err));
    assert_string_equal(queue.wire.data, expected.data);
    for (size_t i = 1; i < queue.count; i++)
        assert_int_equal(queue.commands[i].offset,
                         queue.commands[i - 1].offset + queue.commands[i - 1].size);
    bs_queue_free(&queue);
    bs_buffer_free(&expected);
}

static void accessors_accept_any_reply(void **state)
{
    (void)state;
    bs_reply *array = parsed("*4\r\n:-7\r\n$2\r\n12\r\n$-1\r\n+OK\r\n");

    assert_int_equal(bs_reply_count(array), 4);
    assert_int_equal(bs_reply_int(bs_reply_at(array, 0)), -7);
    assert_int_equal(bs_reply_int(bs_reply_at(array, 1)), 12);
    assert_int_equal(bs_reply_kind_of(bs_reply_at(array, 2)), BS_REPLY_NIL);
    assert_string_equal(bs_reply_text(bs_reply_at(array, 3)), "OK");
    assert_null(bs_reply_at(array, 4));
    assert_string_equal(bs_reply_text(array), "");
    assert_int_equal(bs_reply_int(NULL), 0);
    assert_int_equal(bs_reply_count(NULL), 0);
    bs_reply_free(array);
}

static void only_passing_errors_are_retried(void **state)
{
    (void)state;
    static const struct {
        const char *wire;
        bs_advice advice;
    } cases[] = {
        {"+LOADING is only a status\r\n", BS_ADVICE_ACCEPT},
        {"-LOADING Redis is loading\r\n", BS_ADVICE_WAIT},
        {"-BUSY Redis is busy\r\n", BS_ADVICE_WAIT},
        {"-BUSYKEY Target key name already exists\r\n", BS_ADVICE_ACCEPT},
        {"-OOM command not allowed\r\n", BS_ADVICE_ACCEPT},
        {"-READONLY You can't write\r\n", BS_ADVICE_RECONNECT},
        {"-ERR Error running script (call to f_1): @user_script:1: -READONLY You\r\n",
         BS_ADVICE_RECONNECT},
        {"-MOVED 1 cache:7000\r\n", BS_ADVICE_MOVED},
        {"-ASK 1 cache:7000\r\n", BS_ADVICE_ASK},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++) {
        bs_reply *reply = parsed(cases[i].wire);
        assert_int_equal(bs_reply_advice(reply), cases[i].advice);
        bs_reply_free(reply);
    }
}

static void echoed_arguments_stay_out_of_errors(void **state)
{
    (void)state;
    bs_reply *reply = parsed("-ERR unknown command 'AUTH', with args beginning with: 's3cret'\r\n");
    bs_error err;

    assert_false(bs_reply_ok(reply, &err));
    assert_string_equal(err.cause, "Redis answered: ERR unknown command 'AUTH'");
    bs_reply_free(reply);
}

static void another_protocol_is_an_error(void **state)
{
    (void)state;
    bs_error err;
    bs_reply *reply;
    bs_parser *parser = bs_parser_new(&err);

    assert_true(bs_parser_feed(parser, "HTTP/1.1 400\r\n", 14, &err));
    assert_false(bs_parser_next(parser, &reply, &err));
    assert_null(reply);
    bs_parser_free(parser);
}

static const bs_address SPEAKER = {"seed", 7000};

static void redirect_without_a_host_means_the_speaker(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-MOVED 1 10.0.0.2:7001\r\n", "10.0.0.2:7001"},
        {"-ASK 1 fd00::2:7001\r\n", "[fd00::2]:7001"},
        {"-MOVED 1 :7001\r\n", "seed:7001"},
        {"-MOVED 1 ?:7001\r\n", "seed:7001"},
        {"-MOVED 1 cache\r\n", "malformed"},
        {"-MOVED 1 cache:65536\r\n", "malformed"},
        {"-MOVED\r\n", "malformed"},
    };

    for (size_t i = 0; i < BS_COUNT(cases); i++) {
        bs_reply *reply = parsed(cases[i][0]);
        bs_address target;
        bs_address_name name = {"malformed"};

        if (bs_cluster_redirect(reply, &SPEAKER, &target))
            name = bs_address_print(&target);
        assert_string_equal(name.text, cases[i][1]);
        bs_reply_free(reply);
    }
}

static void slot_ranges_stay_inside_the_map(void **state)
{
    (void)state;
    bs_reply *reply = parsed("*5\r\n"
                             "*3\r\n:5\r\n:16383\r\n*2\r\n$-1\r\n:7001\r\n"
                             "*3\r\n:5\r\n:16384\r\n*2\r\n+a\r\n:7001\r\n"
                             "*3\r\n:-1\r\n:5\r\n*2\r\n+a\r\n:7001\r\n"
                             "*3\r\n:6\r\n:5\r\n*2\r\n+a\r\n:7001\r\n"
                             "*2\r\n:0\r\n:5\r\n");
    bs_slot_range range;

    assert_true(bs_cluster_range(bs_reply_at(reply, 0), &SPEAKER, &range));
    assert_int_equal(range.first, 5);
    assert_int_equal(range.last, 16383);
    assert_string_equal(bs_address_print(&range.primary).text, "seed:7001");
    for (size_t i = 1; i < bs_reply_count(reply); i++)
        assert_false(bs_cluster_range(bs_reply_at(reply, i), &SPEAKER, &range));
    bs_reply_free(reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_are_binary_safe),
        cmocka_unit_test(commands_of_any_length_lie_end_to_end),
        cmocka_unit_test(accessors_accept_any_reply),
        cmocka_unit_test(only_passing_errors_are_retried),
        cmocka_unit_test(echoed_arguments_stay_out_of_errors),
        cmocka_unit_test(another_protocol_is_an_error),
        cmocka_unit_test(redirect_without_a_host_means_the_speaker),
        cmocka_unit_test(slot_ranges_stay_inside_the_map),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
