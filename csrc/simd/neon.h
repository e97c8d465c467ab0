/* The vector operations of baseline.h for 64-bit Arm. */
#define VF_LANES 4
#define VF_REGISTERS 32

typedef float32x4_t vf;

FV_INLINE vf vf_set(float value) { return vdupq_n_f32(value); }
FV_INLINE vf vf_load(const float *source) { return vld1q_f32(source); }
FV_INLINE void vf_store(float *target, vf a) { vst1q_f32(target, a); }
FV_INLINE vf vf_add(vf a, vf b) { return vaddq_f32(a, b); }
FV_INLINE vf vf_sub(vf a, vf b) { return vsubq_f32(a, b); }
FV_INLINE vf vf_mul(vf a, vf b) { return vmulq_f32(a, b); }
FV_INLINE vf vf_div(vf a, vf b) { return vdivq_f32(a, b); }
FV_INLINE vf vf_fma(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
FV_INLINE vf vf_min(vf a, vf b) { return vminq_f32(a, b); }
FV_INLINE vf vf_max(vf a, vf b) { return vmaxq_f32(a, b); }
FV_INLINE vf vf_abs(vf a) { return vabsq_f32(a); }

FV_INLINE vf vf_rsqrt(vf a) {
    vf guess = vrsqrteq_f32(a); /* eight bits, so it takes one Newton step */
    return vf_mul(guess, vrsqrtsq_f32(vf_mul(a, guess), guess));
}

FV_INLINE vf vf_if_negative(vf test, vf a, vf b) { return vbslq_f32(vcltzq_f32(test), a, b); }

FV_INLINE vf vf_from_bits(uint32_t bits) {
    static const uint32_t lane_bits[VF_LANES] = {1, 2, 4, 8};
    return vbslq_f32(vtstq_u32(vdupq_n_u32(bits), vld1q_u32(lane_bits)), vf_set(1), vf_set(0));
}

FV_INLINE vf vf_shift_to_exponent(vf a) { return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(a), 23)); }

FV_INLINE vf vf_fold(vf a, vf b, int level) {
    (void)level;
    return vpaddq_f32(a, b);
}
