#include "format/remainder.h"

#include "format/format.h"
#include "format/hash/cpu.h"

/* Barrett reduction: the estimated quotient is short by one at most. */
static void reduce(uint64_t *values, size_t count, uint64_t mask, uint64_t divisor)
{
    const uint64_t reciprocal = UINT64_MAX / divisor;

    for (size_t i = 0; i < count; i++) {
        const uint64_t x = values[i] & mask;
        const uint64_t rest = x - bs_scale(x, reciprocal) * divisor;

        values[i] = rest >= divisor ? rest - divisor : rest;
    }
}

#ifdef __x86_64__
/* NOLINTBEGIN(portability-simd-intrinsics): the portable twin is above. */
/* Four roundings to 53 bits leave a quotient under 2^48 off by less than one, so the rest is off by
 * one divisor at most. Of a rest and its correction, the one that has not wrapped is the less. */
BS_AVX512 static void reduce_eights(uint64_t *values, size_t count, uint64_t mask, uint64_t divisor)
{
    const __m512d reciprocal = _mm512_set1_pd(1 / (double)divisor);
    const __m512i divisors = _mm512_set1_epi64((int64_t)divisor);

    for (size_t i = 0; i < count; i += 8) {
        const __m512i x =
            _mm512_and_si512(_mm512_loadu_si512(values + i), _mm512_set1_epi64((int64_t)mask));
        const __m512i quotient =
            _mm512_cvttpd_epu64(_mm512_mul_pd(_mm512_cvtepu64_pd(x), reciprocal));
        __m512i rest = _mm512_sub_epi64(x, _mm512_mullo_epi64(quotient, divisors));

        rest = _mm512_min_epu64(rest, _mm512_add_epi64(rest, divisors));
        rest = _mm512_min_epu64(rest, _mm512_sub_epi64(rest, divisors));
        _mm512_storeu_si512(values + i, rest);
    }
}
/* NOLINTEND(portability-simd-intrinsics) */
#endif

void bs_remainders(uint64_t *values, size_t count, uint64_t mask, uint64_t divisor)
{
    size_t done = 0;

#ifdef __x86_64__
    if (divisor >= 1 << 16 && divisor <= UINT64_C(1) << 62 && bs_has_avx512()) {
        done = count - count % 8;
        reduce_eights(values, done, mask, divisor);
    }
#endif
    reduce(values + done, count - done, mask, divisor);
}
