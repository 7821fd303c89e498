/* Which vector code the processor can run. Each such function has a portable twin. */
#ifndef BS_FORMAT_HASH_CPU_H
#define BS_FORMAT_HASH_CPU_H

#include <stdbool.h>

#ifdef __x86_64__
#include <immintrin.h>

#define BS_AVX2 __attribute__((target("avx2")))
#define BS_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")))

static inline bool bs_has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

/* VBMI also rules out the older processors, which lower their clock for 512-bit arithmetic. */
static inline bool bs_has_avx512(void)
{
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512bw")
           && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

#endif
