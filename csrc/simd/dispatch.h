/* The kernels, compiled once for each instruction set. A caller picks a table once and calls it per chunk of work. */
#ifndef FV_DISPATCH_H
#define FV_DISPATCH_H

#include "simd/kernels.h"

#define FV_KERNEL_FIELD(kernel) fv_##kernel##_fn *kernel;
#define FV_KERNEL_ENTRY(kernel) .kernel = kernel,

typedef struct {
    const char *name;
    FV_KERNELS(FV_KERNEL_FIELD)
} fv_kernels;

#define FV_KERNEL_TABLE(isa) {.name = isa, FV_KERNELS(FV_KERNEL_ENTRY)}

extern const fv_kernels fv_kernels_baseline, fv_kernels_avx2, fv_kernels_avx512, fv_kernels_neon;

/* The tables that this CPU and operating system can run, fastest at rank 0; NULL past the last. */
const fv_kernels *fv_usable_kernels(int rank);

#endif
