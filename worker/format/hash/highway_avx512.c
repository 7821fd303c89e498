/* HighwayHash, four keys at a time. Only the final rounds mix lanes 0 and 1 with lanes 2 and 3, so
 * `front` holds the first pair of all four keys, and `back` the second. */
#include "format/hash/cpu.h"
#include "format/hash/highway_parts.h"

#ifdef __x86_64__
#include <pthread.h>

/* NOLINTBEGIN(portability-simd-intrinsics): the portable twin is in highway.c. */
enum { KEYS = 4 };

typedef struct {
    __m512i v0, v1, mul0, mul1;
} pairs;

/* For a packet of each size, which of the key's bytes goes to each place. Where pack_tail leaves a
 * zero this has 255, which picks the last byte: a zero too, in a short packet. */
static uint8_t places[PACKET + 1][PACKET];
static pthread_once_t places_known = PTHREAD_ONCE_INIT;

static void learn_places(void)
{
    uint64_t packets[PACKET + 1][LANES];
    uint8_t *numbered = (uint8_t *)packets[PACKET];

    for (size_t i = 0; i < PACKET; i++)
        numbered[i] = (uint8_t)(i + 1);
    for (size_t size = 0; size <= PACKET; size++) {
        if (size < PACKET)
            pack_tail(numbered, size, packets[size]);
        for (size_t i = 0; i < PACKET; i++)
            places[size][i] = (uint8_t)(((const uint8_t *)packets[size])[i] - 1);
    }
}

BS_AVX512 static inline __m512i for_each_key(const void *pair)
{
    return _mm512_broadcast_i32x4(_mm_loadu_si128(pair));
}

BS_AVX512 static inline pairs start_at(const state *s, size_t lane)
{
    return (pairs){for_each_key(s->v0 + lane), for_each_key(s->v1 + lane),
                   for_each_key(s->mul0 + lane), for_each_key(s->mul1 + lane)};
}

BS_AVX512 static inline __m512i swap_halves(__m512i lanes)
{
    return _mm512_shuffle_epi32(lanes, _MM_PERM_CDAB);
}

BS_AVX512 static inline pairs absorb(pairs s, __m512i packet)
{
    const __m512i zipper = for_each_key(ZIPPER);

    s.v1 = _mm512_add_epi64(s.v1, _mm512_add_epi64(s.mul0, packet));
    s.mul0 = _mm512_xor_si512(s.mul0, _mm512_mul_epu32(s.v1, swap_halves(s.v0)));
    s.v0 = _mm512_add_epi64(s.v0, s.mul1);
    s.mul1 = _mm512_xor_si512(s.mul1, _mm512_mul_epu32(s.v0, _mm512_srli_epi64(s.v1, 32)));
    s.v0 = _mm512_add_epi64(s.v0, _mm512_shuffle_epi8(s.v1, zipper));
    s.v1 = _mm512_add_epi64(s.v1, _mm512_shuffle_epi8(s.v0, zipper));
    return s;
}

/* `sizes` has each key's packet size in all its 32-bit words. A key of size 0 has ended. */
BS_AVX512 static inline pairs absorb_sized(pairs old, __m512i packet, __m512i sizes)
{
    const __m512i tail = _mm512_and_si512(sizes, _mm512_set1_epi32(PACKET - 1));
    const __mmask8 unended = _mm512_test_epi64_mask(sizes, sizes);
    const pairs s = absorb((pairs){_mm512_add_epi64(old.v0, tail), _mm512_rolv_epi32(old.v1, tail),
                                   old.mul0, old.mul1},
                           packet);

    return (pairs){_mm512_mask_mov_epi64(old.v0, unended, s.v0),
                   _mm512_mask_mov_epi64(old.v1, unended, s.v1),
                   _mm512_mask_mov_epi64(old.mul0, unended, s.mul0),
                   _mm512_mask_mov_epi64(old.mul1, unended, s.mul1)};
}

/* The masked load touches nothing past `size`. */
BS_AVX512 static inline __m256i load_packet(const uint8_t *from, size_t size)
{
    const __m256i bytes = _mm256_maskz_loadu_epi8((__mmask32)((UINT64_C(1) << size) - 1), from);

    return _mm256_permutexvar_epi8(_mm256_loadu_si256((const void *)places[size]), bytes);
}

/* Absorbs the next packet of each key, and returns whether any has more. */
BS_AVX512 static inline bool absorb_next(pairs *front, pairs *back, bs_bytes *rest)
{
    const __m512i own_byte =
        _mm512_setr_epi32(0, 0, 0, 0, 8, 8, 8, 8, 16, 16, 16, 16, 24, 24, 24, 24);
    __m256i packets[KEYS];
    size_t size_bytes = 0;
    size_t more = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < KEYS; i++) {
        const size_t size = bs_min(rest[i].size, PACKET);

        packets[i] = load_packet(rest[i].data, size);
        size_bytes |= size << 8 * i;
        rest[i] = (bs_bytes){rest[i].data + size, rest[i].size - size};
        more |= rest[i].size;
    }

    const __m512i sizes = _mm512_and_si512(
        _mm512_srlv_epi32(_mm512_set1_epi32((int)size_bytes), own_byte), _mm512_set1_epi32(0xff));
    const __m512i first = _mm512_inserti64x4(_mm512_castsi256_si512(packets[0]), packets[1], 1);
    const __m512i last = _mm512_inserti64x4(_mm512_castsi256_si512(packets[2]), packets[3], 1);

    *front = absorb_sized(*front, _mm512_shuffle_i64x2(first, last, 0x88), sizes);
    *back = absorb_sized(*back, _mm512_shuffle_i64x2(first, last, 0xdd), sizes);
    return more > 0;
}

BS_AVX512 static inline __m512i hash_four(pairs front, pairs back, const bs_bytes *keys)
{
    bs_bytes rest[KEYS] = {keys[0], keys[1], keys[2], keys[3]};

    while (absorb_next(&front, &back, rest)) {
    }
#pragma GCC unroll 6
    for (int round = 0; round < FINAL_ROUNDS; round++) {
        const __m512i for_front = swap_halves(back.v0);
        const __m512i for_back = swap_halves(front.v0);

        front = absorb(front, for_front);
        back = absorb(back, for_back);
    }
    return _mm512_add_epi64(_mm512_add_epi64(front.v0, front.mul0),
                            _mm512_add_epi64(back.v1, back.mul1));
}

BS_AVX512 static void hash_fours(const bs_bytes *keys, size_t count, bs_hash *hashes)
{
    const state start = initial_state();
    const pairs front = start_at(&start, 0);
    const pairs back = start_at(&start, 2);

    for (size_t i = 0; i < count; i += KEYS)
        _mm512_storeu_si512(hashes + i, hash_four(front, back, keys + i));
}
/* NOLINTEND(portability-simd-intrinsics) */

bool bs_highway_avx512(const bs_bytes *keys, size_t count, bs_hash *hashes)
{
    const size_t whole = count - count % KEYS;

    if (!bs_has_avx512())
        return false;
    pthread_once(&places_known, learn_places);
    hash_fours(keys, whole, hashes);
    return bs_highway_avx2(keys + whole, count - whole, hashes + whole);
}
#endif
