/* Input: the start of a native shard. */
#include <xxhash.h>

#include "format/format.h"
#include "fuzz.h"

enum { SIZE = BS_NATIVE_HEADER_BYTES, VERSION_AT = 4, FLAG_AT = 5 };

/* This and the next follow docs/native-format.md, and share nothing with the parser. */
static uint64_t stamp_of(const uint8_t *header)
{
    uint8_t zeroed[SIZE];

    memcpy(zeroed, header, SIZE);
    zeroed[FLAG_AT] = 0;
    memset(zeroed + 8, 0, 8);
    return XXH3_64bits(zeroed, SIZE) >> 1 | 1;
}

static bool is_valid(const uint8_t *header)
{
    const uint64_t hashes = header[6];
    const uint64_t stamp = bs_load_be(header + 8, 8);
    const uint64_t bits = bs_load_be(header + 16, 8);
    const uint64_t shards = bs_load_be(header + 28, 4);
    const bool placeholder = hashes == 0 && stamp == 0 && bits == 0;
    const bool sized = hashes >= 1 && hashes <= 64 && bits >= 64 && bits % 64 == 0
                       && bits <= (UINT64_C(1) << 32) - 512 && stamp == stamp_of(header);

    return memcmp(header, "BSWP\1", 5) == 0 && header[7] == 0 && shards <= 1024
           && bs_load_be(header + 24, 4) < shards && (placeholder || sized);
}

static void require_positions_inside(bs_shape shape, bs_hash hash)
{
    const bs_layout layout = {.format = &bs_format_native, .shape = shape};
    uint64_t positions[BS_MAX_HASHES];

    bs_format_native.locate(&layout, hash, positions);
    for (uint32_t i = 0; i < shape.hashes; i++)
        REQUIRE(positions[i] < shape.bits);
    REQUIRE(bs_layout_shard_bytes(&layout) <= BS_MAX_STRING_BITS / 8);
}

static void check(bs_bytes input)
{
    bs_native_header header;
    uint8_t written[SIZE];
    const bs_native_verdict verdict = bs_native_header_read(input, &header);

    REQUIRE((verdict == BS_NATIVE_VALID) == (input.size >= SIZE && is_valid(input.data)));
    REQUIRE(verdict != BS_NATIVE_NEWER || input.data[VERSION_AT] > BS_NATIVE_VERSION);
    if (verdict != BS_NATIVE_VALID)
        return;

    const bs_shape shape = {.bits = header.bits, .hashes = header.hashes, .shards = header.shards};
    bs_native_header_write(&header, written);
    written[FLAG_AT] = input.data[FLAG_AT];
    REQUIRE(memcmp(written, input.data, SIZE) == 0);
    require_positions_inside(shape, bs_native_hash_read(input.data + input.size - 16));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t stamped[SIZE];

    check((bs_bytes){data, size});
    if (size < SIZE)
        return 0;

    /* A fuzzer cannot guess a stamp, and the range checks lie behind it. */
    memcpy(stamped, data, SIZE);
    bs_store_be(stamped + BS_NATIVE_STAMP_AT, 8, stamp_of(stamped));
    check((bs_bytes){stamped, SIZE});
    return 0;
}
