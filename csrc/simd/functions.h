/* Functions built from the vector operations, the same on every instruction set. */

/* Keeps a loaded vector in a register. On x86, GCC would load it again for each multiply-add that uses it. */
#if defined(__GNUC__) && VF_LANES > 4
#define VF_PIN(vector) __asm__("" : "+v"(vector))
#else
#define VF_PIN(vector) ((void)0)
#endif

/* The floats of a row that vector loops visit. The rest of its padding is never touched. */
FV_INLINE size_t vf_width(size_t dim) { return (dim + VF_LANES - 1) / VF_LANES * VF_LANES; }

/* Lane k is the sum of parts[k], for k < count <= VF_LANES; the other lanes repeat some of those sums.
 * Overwrites parts. */
FV_INLINE vf vf_totals(vf *parts, int count) {
    FV_UNROLL for (int level = 0; level < 4; level++) {
        int left = 1 << level < VF_LANES ? (count + (1 << level) - 1) >> level : 0;
        FV_UNROLL for (int k = 0; k < VF_LANES; k += 2) {
            if (k < left) parts[k / 2] = vf_fold(parts[k], parts[FV_MIN(k + 1, left - 1)], level);
        }
    }
    return parts[0];
}

FV_INLINE float vf_sum(vf a) {
    float lanes[VF_LANES];
    vf_store(lanes, vf_totals(&a, 1));
    return lanes[0];
}

FV_INLINE float vf_top(vf a) {
    float lanes[VF_LANES];
    vf_store(lanes, a);
    FV_UNROLL for (int half = VF_LANES / 2; half; half /= 2) {
        FV_UNROLL for (int k = 0; k < half; k++) lanes[k] = FV_MAX(lanes[k], lanes[k + half]);
    }
    return lanes[0];
}

/* e^-x for x >= 0, to a relative error of 1e-5. It levels off at e^-20, which keeps subnormals out of the weights. */
FV_INLINE vf vf_exp_negated(vf x) {
    /* Adding 1.5 * 2^23 rounds to an integer in the low mantissa bits; 127 is the exponent's bias. */
    const vf rounder = vf_set(12582912.0f + 127);
    vf power = vf_mul(vf_min(x, vf_set(20)), vf_set(-1.44269504f));
    vf rounded = vf_add(power, rounder);
    vf rest = vf_sub(power, vf_sub(rounded, rounder));
    vf square = vf_mul(rest, rest);
    vf high = vf_fma(square, vf_set(0.00966637f), vf_fma(rest, vf_set(0.05592198f), vf_set(0.24022349f)));
    vf low = vf_fma(rest, vf_set(0.69312105f), vf_set(1));
    return vf_mul(vf_fma(square, high, low), vf_shift_to_exponent(rounded));
}

/* log(1 + x) for x in [0, 1], to within 1e-4. It only reports the loss; no gradient depends on it. */
FV_INLINE vf vf_log1p_unit(vf x) {
    vf series = vf_fma(x, vf_set(-0.0587535f), vf_set(0.2256797f));
    series = vf_fma(x, series, vf_set(-0.4712984f));
    return vf_mul(x, vf_fma(x, series, vf_set(0.9974486f)));
}

FV_INLINE void prefetch_floats(const float *start, size_t count) {
    for (size_t d = 0; d < count; d += FV_LINE_FLOATS) FV_PREFETCH(start + d);
}

/* For a vector loop that has reached float `d`: prefetches each cache line of the row once. */
FV_INLINE void prefetch_line(const float *row, size_t d) {
    if (VF_LANES == FV_LINE_FLOATS || d % FV_LINE_FLOATS == 0) FV_PREFETCH(row + d);
}

/* The same for rows that will be written. A line that another core holds then needs one exchange with it, not two.
 * The AVX2 build keeps plain prefetches, since Haswell ignores the others. */
FV_INLINE void prefetch_write_floats(const float *start, size_t count) {
    for (size_t d = 0; d < count; d += FV_LINE_FLOATS) FV_PREFETCH_TO_WRITE(start + d);
}

FV_INLINE void prefetch_write_line(const float *row, size_t d) {
    if (VF_LANES == FV_LINE_FLOATS || d % FV_LINE_FLOATS == 0) FV_PREFETCH_TO_WRITE(row + d);
}
