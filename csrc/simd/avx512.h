/* The vector operations of baseline.h for AVX-512F. */
#define VF_LANES 16
#define VF_REGISTERS 32

typedef __m512 vf;

FV_INLINE vf vf_set(float value) { return _mm512_set1_ps(value); }
FV_INLINE vf vf_load(const float *source) { return _mm512_loadu_ps(source); }
FV_INLINE void vf_store(float *target, vf a) { _mm512_storeu_ps(target, a); }
FV_INLINE vf vf_add(vf a, vf b) { return _mm512_add_ps(a, b); }
FV_INLINE vf vf_sub(vf a, vf b) { return _mm512_sub_ps(a, b); }
FV_INLINE vf vf_mul(vf a, vf b) { return _mm512_mul_ps(a, b); }
FV_INLINE vf vf_div(vf a, vf b) { return _mm512_div_ps(a, b); }
FV_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
FV_INLINE vf vf_min(vf a, vf b) { return _mm512_min_ps(a, b); }
FV_INLINE vf vf_max(vf a, vf b) { return _mm512_max_ps(a, b); }
FV_INLINE vf vf_abs(vf a) { return _mm512_abs_ps(a); }
FV_INLINE vf vf_rsqrt(vf a) { return _mm512_rsqrt14_ps(a); }
FV_INLINE vf vf_from_bits(uint32_t bits) { return _mm512_maskz_mov_ps((__mmask16)bits, vf_set(1)); }

FV_INLINE vf vf_if_negative(vf test, vf a, vf b) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(test, vf_set(0), _CMP_LT_OQ), b, a);
}

FV_INLINE vf vf_shift_to_exponent(vf a) { return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(a), 23)); }

FV_INLINE vf vf_fold(vf a, vf b, int level) {
    if (level < 2) return vf_add(_mm512_shuffle_ps(a, b, 0x88), _mm512_shuffle_ps(a, b, 0xDD));
    return vf_add(_mm512_shuffle_f32x4(a, b, 0x88), _mm512_shuffle_f32x4(a, b, 0xDD));
}
