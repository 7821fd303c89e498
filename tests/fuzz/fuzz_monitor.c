/* Input: a line of MONITOR, which is also tried as a key and as a member. */
#include <stdlib.h>

#include "base/decimal.h"
#include "fuzz.h"
#include "redis_server/watch.h"

/* As Redis spells an argument. */
static void append_quoted(bs_buffer *line, bs_bytes argument)
{
    static const char SPECIAL[] = {'\\', '"', '\n', '\r', '\t', '\a', '\b'}, NAMES[] = "\\\"nrtab";

    bs_buffer_printf(line, " \"");
    for (size_t i = 0; i < argument.size; i++) {
        const uint8_t byte = argument.data[i];
        const char *special = memchr(SPECIAL, byte, sizeof SPECIAL);

        if (special)
            bs_buffer_printf(line, "\\%c", NAMES[special - SPECIAL]);
        else if (byte < ' ' || byte > '~')
            bs_buffer_printf(line, "\\x%02x", byte);
        else
            bs_buffer_append(line, &byte, 1);
    }
    bs_buffer_printf(line, "\"");
}

/* The copy has no byte to spare, so that a sanitizer sees any read past its end. */
static bool read_copy(bs_watch *watch, bs_bytes line, bs_error *err)
{
    uint8_t *copy = malloc(line.size ? line.size : 1);

    REQUIRE(copy);
    if (line.size > 0)
        memcpy(copy, line.data, line.size);

    const bool ok = bs_watch_read(watch, copy, line.size, err);
    free(copy);
    return ok;
}

static void try_as_line(bs_bytes line, bool has_bits)
{
    bs_watch watch = {.key = bs_text("k"), .lease = bs_text("lease"), .has_bits = has_bits};
    bs_error err = {0};
    int64_t offset = -1;

    if (!read_copy(&watch, line, &err))
        fuzz_require_explained(&err, BS_ERR_FAILED);
    else
        REQUIRE(watch.calls == 1 || (watch.calls == 0 && watch.adds.count == 0));
    for (size_t i = 0; has_bits && i < watch.adds.count; i++)
        REQUIRE(bs_decimal_read(bs_member_list_items(&watch.adds)[i], &offset) && offset >= 0
                && offset <= UINT32_MAX);
    bs_member_list_free(&watch.adds);
}

static void try_as_key_and_member(bs_bytes data, bs_bytes watched)
{
    bs_watch watch = {.key = watched, .lease = bs_text("lease")};
    bs_buffer line = {0};
    bs_error err;

    bs_buffer_printf(&line, "+1.0 [0 lua] \"BF.MADD\"");
    for (int i = 0; i < 3; i++)
        append_quoted(&line, data);
    REQUIRE(read_copy(&watch, bs_buffer_bytes(&line), &err) && watch.calls == 1);
    REQUIRE(watch.adds.count == (bs_bytes_equal(data, watched) ? 2U : 0U));
    for (size_t i = 0; i < watch.adds.count; i++)
        REQUIRE(bs_bytes_equal(bs_member_list_items(&watch.adds)[i], data));
    bs_member_list_free(&watch.adds);
    bs_buffer_free(&line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const bs_bytes input = {data, size};

    try_as_line(input, true);
    try_as_line(input, false);
    try_as_key_and_member(input, input);
    try_as_key_and_member(input, bs_text("k"));
    return 0;
}
