#include "simd/dispatch.h"

#ifdef FV_ARM
#include <arm_neon.h>

#include "simd/neon.h"
#include "simd/kernels.h"

const fv_kernels fv_kernels_neon = FV_KERNEL_TABLE("neon");
#endif
