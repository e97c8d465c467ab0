#include "simd/dispatch.h"

#include "simd/baseline.h"
#include "simd/kernels.h"

const fv_kernels fv_kernels_baseline = FV_KERNEL_TABLE("baseline");
