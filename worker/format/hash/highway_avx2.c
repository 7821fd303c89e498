/* HighwayHash, two keys at a time. */
#include "format/hash/highway_parts.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* NOLINTBEGIN(portability-simd-intrinsics): the portable twin is in highway.c. */
typedef struct {
    __m256i v0, v1, mul0, mul1;
} wide_state;

AVX2 static inline __m256i load_wide(const void *from)
{
    return _mm256_loadu_si256(from);
}

AVX2 static inline wide_state absorb_wide(wide_state s, __m256i packet)
{
    const __m256i zipper = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)ZIPPER));

    s.v1 = _mm256_add_epi64(s.v1, _mm256_add_epi64(s.mul0, packet));
    s.mul0 = _mm256_xor_si256(s.mul0, _mm256_mul_epu32(s.v1, _mm256_srli_epi64(s.v0, 32)));
    s.v0 = _mm256_add_epi64(s.v0, s.mul1);
    s.mul1 = _mm256_xor_si256(s.mul1, _mm256_mul_epu32(s.v0, _mm256_srli_epi64(s.v1, 32)));
    s.v0 = _mm256_add_epi64(s.v0, _mm256_shuffle_epi8(s.v1, zipper));
    s.v1 = _mm256_add_epi64(s.v1, _mm256_shuffle_epi8(s.v0, zipper));
    return s;
}

/* pack_tail with no branch on the size, which differs from one member to the next. The masked
 * load touches nothing past the tail. */
AVX2 static inline __m256i pack_tail_wide(const uint8_t *tail, size_t size)
{
    static const uint8_t nothing[4];
    const __m256i words = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(size / 4)),
                                             _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    const size_t odd = size % 4;
    const uint8_t *odd_bytes = size < 16 && odd > 0 ? tail + size - odd : nothing;
    const uint8_t *last_word = size >= 16 ? tail + size - 4 : nothing;
    const int spread = odd_bytes[0] | odd_bytes[odd / 2] << 8 | odd_bytes[(odd - 1) % 4] << 16;

    return _mm256_or_si256(
        _mm256_maskload_epi32((const void *)tail, words),
        _mm256_setr_epi32(0, 0, 0, 0, spread, 0, 0, (int)bs_load_le32(last_word)));
}

AVX2 static inline wide_state absorb_key_wide(wide_state s, bs_bytes key)
{
    const uint8_t *at = key.data;
    size_t left = key.size;

    for (; left >= PACKET; at += PACKET, left -= PACKET)
        s = absorb_wide(s, load_wide(at));
    if (left == 0)
        return s;

    const __m256i size = _mm256_set1_epi32((int)left);
    const __m256i rest = _mm256_set1_epi32((int)(32 - left));

    s.v0 = _mm256_add_epi64(s.v0, size);
    s.v1 = _mm256_or_si256(_mm256_sllv_epi32(s.v1, size), _mm256_srlv_epi32(s.v1, rest));
    return absorb_wide(s, pack_tail_wide(at, left));
}

#define PAIRED(a, b, halves)                                                                       \
    {                                                                                              \
        _mm256_permute2x128_si256((a).v0, (b).v0, halves),                                         \
            _mm256_permute2x128_si256((a).v1, (b).v1, halves),                                     \
            _mm256_permute2x128_si256((a).mul0, (b).mul0, halves),                                 \
            _mm256_permute2x128_si256((a).mul1, (b).mul1, halves),                                 \
    }

/* Each final round feeds lanes 0 and 1 to lanes 2 and 3, and the reverse. Crossing a register's
 * halves is slow, so two keys are regrouped: `front` has lanes 0 and 1 of both, and `back` the
 * rest. Returns both hashes. */
AVX2 static inline __m256i finish_two(wide_state a, wide_state b)
{
    wide_state front = PAIRED(a, b, 0x20);
    wide_state back = PAIRED(a, b, 0x31);

    for (int round = 0; round < FINAL_ROUNDS; round++) {
        const __m256i for_front = _mm256_shuffle_epi32(back.v0, _MM_SHUFFLE(2, 3, 0, 1));
        const __m256i for_back = _mm256_shuffle_epi32(front.v0, _MM_SHUFFLE(2, 3, 0, 1));

        front = absorb_wide(front, for_front);
        back = absorb_wide(back, for_back);
    }
    return _mm256_add_epi64(_mm256_add_epi64(front.v0, front.mul0),
                            _mm256_add_epi64(back.v1, back.mul1));
}

/* An odd last key is paired with itself. */
AVX2 void bs_highway_avx2(const bs_bytes *keys, size_t count, bs_hash *hashes)
{
    const state narrow = initial_state();
    const wide_state start = {load_wide(narrow.v0), load_wide(narrow.v1), load_wide(narrow.mul0),
                              load_wide(narrow.mul1)};

    for (size_t i = 0; i < count; i += 2) {
        const size_t j = bs_min(i + 1, count - 1);
        const __m256i both =
            finish_two(absorb_key_wide(start, keys[i]), absorb_key_wide(start, keys[j]));

        _mm256_storeu2_m128i((void *)&hashes[j], (void *)&hashes[i], both);
    }
}
/* NOLINTEND(portability-simd-intrinsics) */
#endif
