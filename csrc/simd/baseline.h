/* The vector operations in plain C, which also define what each one means for the other instruction sets.
 * Four lanes, so that a compiler can map them onto whatever the platform's baseline offers. */
#define VF_LANES 4
#define VF_REGISTERS 16

#define VF_RETURN_EACH(expression)                                    \
    vf result = {{0}};                                                \
    for (int k = 0; k < VF_LANES; k++) result.lane[k] = (expression); \
    return result

/* Where the compiler has vector types, the common operations use them. Loops in their place take far longer to
 * compile. */
#if defined(__GNUC__)
typedef float vf_lanes __attribute__((vector_size(VF_LANES * sizeof(float))));
#define VF_RETURN_BINARY(a, operator, b) return (vf){a.lane operator b.lane}
#else
typedef float vf_lanes[VF_LANES];
#define VF_RETURN_BINARY(a, operator, b) VF_RETURN_EACH(a.lane[k] operator b.lane[k])
#endif

typedef struct {
    vf_lanes lane;
} vf;

FV_INLINE vf vf_set(float value) { return (vf){{value, value, value, value}}; }

FV_INLINE vf vf_load(const float *source) {
    vf a;
    memcpy(&a, source, sizeof a);
    return a;
}

FV_INLINE void vf_store(float *target, vf a) { memcpy(target, &a, sizeof a); }
FV_INLINE vf vf_add(vf a, vf b) { VF_RETURN_BINARY(a, +, b); }
FV_INLINE vf vf_sub(vf a, vf b) { VF_RETURN_BINARY(a, -, b); }
FV_INLINE vf vf_mul(vf a, vf b) { VF_RETURN_BINARY(a, *, b); }
FV_INLINE vf vf_div(vf a, vf b) { VF_RETURN_BINARY(a, /, b); }
FV_INLINE vf vf_fma(vf a, vf b, vf c) { return vf_add(vf_mul(a, b), c); }
FV_INLINE vf vf_min(vf a, vf b) { VF_RETURN_EACH(FV_MIN(a.lane[k], b.lane[k])); }
FV_INLINE vf vf_max(vf a, vf b) { VF_RETURN_EACH(FV_MAX(a.lane[k], b.lane[k])); }
FV_INLINE vf vf_abs(vf a) { VF_RETURN_EACH(fabsf(a.lane[k])); }

/* 1 / sqrt(a), to at least 11 bits: enough for a step size. */
FV_INLINE vf vf_rsqrt(vf a) { VF_RETURN_EACH(1 / sqrtf(a.lane[k])); }

/* a where test is negative, b elsewhere. */
FV_INLINE vf vf_if_negative(vf test, vf a, vf b) { VF_RETURN_EACH(test.lane[k] < 0 ? a.lane[k] : b.lane[k]); }

/* Lane k is 1 if bit k is set, else 0. */
FV_INLINE vf vf_from_bits(uint32_t bits) { VF_RETURN_EACH((float)(bits >> k & 1)); }

/* Moves the low nine bits of each lane's representation into its sign and exponent. */
FV_INLINE vf vf_shift_to_exponent(vf a) {
    uint32_t bits[VF_LANES];
    memcpy(bits, &a, sizeof bits);
    for (int k = 0; k < VF_LANES; k++) bits[k] <<= 23;
    memcpy(&a, bits, sizeof bits);
    return a;
}

/* One level of a tree that sums many vectors at once. Folding neighbours at levels 0, 1, ... until one vector
 * is left puts the sum of the k-th vector in lane k. The order of lanes in between is each target's own. */
FV_INLINE vf vf_fold(vf a, vf b, int level) {
    (void)level;
    return (vf){{a.lane[0] + a.lane[1], a.lane[2] + a.lane[3], b.lane[0] + b.lane[1], b.lane[2] + b.lane[3]}};
}
