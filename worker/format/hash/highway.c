#include "format/hash/highway.h"

#include "format/hash/highway_parts.h"

static inline void add_zipped(uint64_t *to, const uint64_t *from)
{
    for (int pair = 0; pair < LANES; pair += 2) {
        uint64_t zipped[2] = {0};

#pragma GCC unroll 16
        for (int i = 0; i < 16; i++) {
            const uint64_t byte = from[pair + ZIPPER[i] / 8] >> 8 * (ZIPPER[i] % 8) & 0xff;

            zipped[i / 8] |= byte << 8 * (i % 8);
        }
        to[pair] += zipped[0];
        to[pair + 1] += zipped[1];
    }
}

static void absorb(state *s, const uint64_t *packet)
{
    for (int i = 0; i < LANES; i++) {
        s->v1[i] += s->mul0[i] + packet[i];
        s->mul0[i] ^= (s->v1[i] & UINT32_MAX) * (s->v0[i] >> 32);
        s->v0[i] += s->mul1[i];
        s->mul1[i] ^= (s->v0[i] & UINT32_MAX) * (s->v1[i] >> 32);
    }
    add_zipped(s->v0, s->v1);
    add_zipped(s->v1, s->v0);
}

/* The last 1 to 31 bytes: whole 32-bit words stay in place, and the rest go where there is room. */
static void pack_tail(const uint8_t *tail, size_t size, uint64_t *packet)
{
    const size_t whole = size & ~(size_t)3;
    const size_t odd = size - whole;

    for (size_t i = 0; i < LANES; i++)
        packet[i] = whole >= 8 * i + 8 ? bs_load_le64(tail + 8 * i)
                    : whole > 8 * i    ? bs_load_le32(tail + 8 * i)
                                       : 0;
    if (size >= 16)
        packet[3] |= bs_load_le32(tail + size - 4) << 32;
    else if (odd > 0)
        packet[2] =
            tail[whole] | (uint64_t)tail[whole + odd / 2] << 8 | (uint64_t)tail[size - 1] << 16;
}

static uint64_t rotate_half(uint64_t half, size_t by)
{
    return (half << by | half >> (32 - by)) & UINT32_MAX;
}

static bs_hash hash_portable(state s, bs_bytes key)
{
    const uint8_t *at = key.data;
    size_t left = key.size;
    uint64_t packet[LANES];

    for (; left >= PACKET; left -= PACKET) {
        for (int i = 0; i < LANES; i++, at += 8)
            packet[i] = bs_load_le64(at);
        absorb(&s, packet);
    }
    if (left > 0) {
        for (int i = 0; i < LANES; i++) {
            s.v0[i] += (uint64_t)left << 32 | left;
            s.v1[i] =
                rotate_half(s.v1[i] >> 32, left) << 32 | rotate_half(s.v1[i] & UINT32_MAX, left);
        }
        pack_tail(at, left, packet);
        absorb(&s, packet);
    }
    for (int round = 0; round < FINAL_ROUNDS; round++) {
        for (int i = 0; i < LANES; i++)
            packet[i] = bs_rotate_left(s.v0[i ^ 2], 32);
        absorb(&s, packet);
    }
    return (bs_hash){.low = s.v0[0] + s.mul0[0] + s.v1[2] + s.mul1[2],
                     .high = s.v0[1] + s.mul0[1] + s.v1[3] + s.mul1[3]};
}

void bs_highway_portable(const bs_bytes *keys, size_t count, bs_hash *hashes)
{
    const state start = initial_state();

    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_portable(start, keys[i]);
}

void bs_highway(const bs_bytes *keys, size_t count, bs_hash *hashes)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        bs_highway_avx2(keys, count, hashes);
        return;
    }
#endif
    bs_highway_portable(keys, count, hashes);
}
