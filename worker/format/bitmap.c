/* Exact membership for integer ids: member N is bit N, as SETBIT and GETBIT count. */
#include "base/decimal.h"
#include "format/format.h"

static bool plan(bs_layout *layout, bs_error *err)
{
    (void)err;
    layout->shape.shards = 1;
    layout->shape.bits = BS_MAX_STRING_BITS;
    layout->shape.hashes = 1;
    return true;
}

static bool hash(const bs_encoding *encoding, const bs_bytes *members, size_t count,
                 bs_hash *hashes, bs_error *err)
{
    (void)encoding;
    for (size_t i = 0; i < count; i++) {
        int64_t id = 0;

        if (!bs_decimal_read(members[i], &id))
            return bs_fail(err, BS_ERR_FAILED,
                           "make `member` an integer column, or use a Bloom format such as native",
                           "a member is not a 64-bit integer in plain decimal, and format bitmap "
                           "holds only integers from 0 to 4294967295");
        if ((uint64_t)id >= BS_MAX_STRING_BITS)
            return bs_fail(err, BS_ERR_FAILED,
                           "leave such rows out with `where`, or use a Bloom format such as native",
                           "a member is %s, and format bitmap holds only integers from 0 to "
                           "4294967295",
                           id < 0 ? "negative" : "too large");
        hashes[i] = (bs_hash){.low = (uint64_t)id};
    }
    return true;
}

static void locate(const bs_layout *layout, bs_hash hash, uint64_t *positions)
{
    (void)layout;
    positions[0] = hash.low;
}

const bs_format bs_format_bitmap = {
    .name = "bitmap",
    .storage = "string",
    .exact = true,
    .plan = plan,
    .hash = hash,
    .locate = locate,
};
