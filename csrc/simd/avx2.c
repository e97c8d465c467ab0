#include "simd/dispatch.h"

#ifdef FV_X86
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2,fma")
#endif

#include "simd/avx2.h"
#include "simd/kernels.h"

#if defined(__clang__)
#pragma clang attribute pop
#endif

const fv_kernels fv_kernels_avx2 = FV_KERNEL_TABLE("avx2");
#endif
