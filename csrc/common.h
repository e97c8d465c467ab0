/* What every C file shares: status codes, compiler hints and random numbers. */
#ifndef FV_COMMON_H
#define FV_COMMON_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum { FV_OK, FV_NO_MEMORY, FV_TOO_LARGE } fv_status;

/* In an encoded corpus, the id that ends a line. No context reaches across it. */
#define FV_LINE_END UINT32_MAX

#define FV_CACHE_LINE 64
#define FV_LINE_FLOATS (FV_CACHE_LINE / sizeof(float))

#define FV_EACH_BYTE 0x0101010101010101u /* times a byte, that byte eight times */

#define FV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FV_MAX(a, b) ((a) > (b) ? (a) : (b))

#if defined(__x86_64__) || defined(_M_X64)
#define FV_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FV_ARM 1
#endif

/* glibc 2.27 and 2.29 gave these functions new versions, which differ only in how they report errors. With the first
 * ones, a module that is built on a new system loads on an old one too. */
#if defined(FV_X86) && defined(__GLIBC__) && defined(__LP64__) && defined(__PIC__) && !defined(__PIE__)
__asm__(".symver expf, expf@GLIBC_2.2.5\n"
        ".symver log, log@GLIBC_2.2.5\n"
        ".symver logf, logf@GLIBC_2.2.5\n"
        ".symver pow, pow@GLIBC_2.2.5");
#endif

#if defined(__GNUC__)
#define FV_INLINE static inline __attribute__((always_inline))
#define FV_OUTLINE static __attribute__((noinline))
#define FV_PREFETCH(address) __builtin_prefetch(address)
#define FV_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
#define FV_TRAILING_ZEROS(bits) __builtin_ctzll(bits)
#define FV_LEADING_ZEROS(bits) __builtin_clzll(bits)
#else
#include <intrin.h>
#define FV_INLINE static __forceinline
#define FV_OUTLINE static __declspec(noinline)
#if defined(_M_X64)
#define FV_PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define FV_PREFETCH(address) ((void)(address))
#endif
#define FV_PREFETCH_TO_WRITE FV_PREFETCH
#define FV_TRAILING_ZEROS(bits) fv_trailing_zeros(bits)
#define FV_LEADING_ZEROS(bits) fv_leading_zeros(bits)
/* Bit scans, since a processor without LZCNT silently runs it as another instruction. */
FV_INLINE int fv_trailing_zeros(uint64_t bits) {
    unsigned long place;
    _BitScanForward64(&place, bits);
    return (int)place;
}
FV_INLINE int fv_leading_zeros(uint64_t bits) {
    unsigned long place;
    _BitScanReverse64(&place, bits);
    return 63 - (int)place;
}
#endif

/* For loops over a register tile: unless they are unrolled, the tile lives in memory. */
#if defined(__clang__)
#define FV_UNROLL _Pragma("unroll")
#elif defined(__GNUC__)
#define FV_UNROLL _Pragma("GCC unroll 16")
#else
#define FV_UNROLL
#endif

/* The index-th number of a SplitMix64 stream. Random access keeps results independent of how work is cut up. */
FV_INLINE uint64_t fv_random_at(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + index * 0x9E3779B97F4A7C15u;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    return bits ^ (bits >> 31);
}

typedef struct {
    uint64_t seed, drawn;
} fv_random;

FV_INLINE uint64_t fv_random_next(fv_random *random) { return fv_random_at(random->seed, ++random->drawn); }

/* Maps the high half of `bits` onto [0, limit) without a division. */
FV_INLINE uint32_t fv_below(uint64_t bits, uint32_t limit) { return (uint32_t)(((bits >> 32) * limit) >> 32); }

#endif
