/* Code that works on many bytes or numbers at once, against the plain way to get the same. */
#include "vectors.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/decimal.h"
#include "format/hash/hash.h"
#include "format/java/value.h"

/* The keys end where readable memory does, so that reading past one is a crash. */
static void vector_highway_equals_portable(void **state)
{
    enum { KEYS = 500, LONGEST = 300 };
    const size_t page = (size_t)getpagesize();
    uint8_t *noise =
        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t seed = 2;

    (void)state;
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2"))
        print_message("this processor has no AVX2\n");
#endif
    assert_int_equal(mprotect(noise + page, page, PROT_NONE), 0);
    for (size_t count = 0; count < KEYS; count++) {
        bs_bytes keys[KEYS];
        bs_hash fast[KEYS] = {0};
        bs_hash portable[KEYS] = {0};

        for (size_t i = page - LONGEST; i < page; i++)
            noise[i] = (uint8_t)next_random(&seed);
        for (size_t i = 0; i < count; i++) {
            const size_t size = next_random(&seed) % (count % 3 ? LONGEST : 34);

            keys[i] = (bs_bytes){noise + page - size, size};
        }
        bs_highway(keys, count, fast);
        bs_highway_portable(keys, count, portable);
        assert_memory_equal(fast, portable, sizeof fast);
    }
    munmap(noise, 2 * page);
}

static void every_byte_of_a_text_is_looked_at(void **state)
{
    uint8_t text[100];

    (void)state;
    memset(text, 'a', sizeof text);
    for (size_t size = 0; size < sizeof text - 2; size++) {
        for (size_t at = 0; at < size + 2; at++) {
            text[at] = 0x80;
            assert_int_equal(bs_any_marked((bs_bytes){text + 1, size}, bs_mark_non_ascii),
                             at >= 1 && at <= size);
            text[at] = 'a';
        }
    }
}

static void decimal_is_what_printf_writes_and_reads_back(void **state)
{
    uint64_t seed = 4;

    (void)state;
    for (int i = 0; i < 200000; i++) {
        const uint64_t magnitude = next_random(&seed) >> i / 2 % 64;
        const int64_t number = (int64_t)(i % 2 ? 0 - magnitude : magnitude);
        uint8_t room[BS_DECIMAL_ROOM];
        char digits[24];
        bs_bytes text;
        int64_t read;

        snprintf(digits, sizeof digits, "%" PRId64, number);
        text = bs_decimal_write(number, room);
        assert_true(bs_bytes_equal(text, bs_text(digits)));
        assert_true(bs_decimal_read(text, &read));
        assert_int_equal(read, number);
    }
}

static void any_other_byte_spoils_a_decimal(void **state)
{
    uint8_t text[19];
    int64_t read;

    (void)state;
    memset(text, '1', sizeof text);
    for (size_t size = 2; size <= sizeof text; size++) {
        for (size_t at = 0; at < size; at++) {
            for (unsigned byte = 0; byte < 256; byte++) {
                const bool leads = byte == '-' || (byte >= '1' && byte <= '9');

                text[at] = (uint8_t)byte;
                assert_int_equal(bs_decimal_read((bs_bytes){text, size}, &read),
                                 at == 0 ? leads : byte >= '0' && byte <= '9');
            }
            text[at] = '1';
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_highway_equals_portable),
        cmocka_unit_test(every_byte_of_a_text_is_looked_at),
        cmocka_unit_test(decimal_is_what_printf_writes_and_reads_back),
        cmocka_unit_test(any_other_byte_spoils_a_decimal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
