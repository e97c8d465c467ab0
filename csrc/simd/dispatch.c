#include "simd/dispatch.h"

#if defined(FV_X86) && defined(__GNUC__)
/* These built-ins also ask XGETBV whether the operating system saves the wide registers. */
static int has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
static int has_avx512(void) { return __builtin_cpu_supports("avx512f"); }
#elif defined(FV_X86)
#include <windows.h>
static int has_avx2(void) { return IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE); }
static int has_avx512(void) { return IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE); }
#endif

const fv_kernels *fv_usable_kernels(int rank) {
#if defined(FV_X86)
    if (has_avx512() && rank-- == 0) return &fv_kernels_avx512;
    if (has_avx2() && rank-- == 0) return &fv_kernels_avx2;
#elif defined(FV_ARM)
    if (rank-- == 0) return &fv_kernels_neon;
#endif
    return rank == 0 ? &fv_kernels_baseline : NULL;
}
