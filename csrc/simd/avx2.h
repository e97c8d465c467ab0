/* The vector operations of baseline.h for AVX2 with FMA. */
#define VF_LANES 8
#define VF_REGISTERS 16

typedef __m256 vf;

FV_INLINE vf vf_set(float value) { return _mm256_set1_ps(value); }
FV_INLINE vf vf_load(const float *source) { return _mm256_loadu_ps(source); }
FV_INLINE void vf_store(float *target, vf a) { _mm256_storeu_ps(target, a); }
FV_INLINE vf vf_add(vf a, vf b) { return _mm256_add_ps(a, b); }
FV_INLINE vf vf_sub(vf a, vf b) { return _mm256_sub_ps(a, b); }
FV_INLINE vf vf_mul(vf a, vf b) { return _mm256_mul_ps(a, b); }
FV_INLINE vf vf_div(vf a, vf b) { return _mm256_div_ps(a, b); }
FV_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
FV_INLINE vf vf_min(vf a, vf b) { return _mm256_min_ps(a, b); }
FV_INLINE vf vf_max(vf a, vf b) { return _mm256_max_ps(a, b); }
FV_INLINE vf vf_abs(vf a) { return _mm256_andnot_ps(vf_set(-0.0f), a); }
FV_INLINE vf vf_rsqrt(vf a) { return _mm256_rsqrt_ps(a); }
FV_INLINE vf vf_if_negative(vf test, vf a, vf b) { return _mm256_blendv_ps(b, a, test); }

FV_INLINE vf vf_from_bits(uint32_t bits) {
    __m256i shifted = _mm256_srlv_epi32(_mm256_set1_epi32((int)bits), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm256_cvtepi32_ps(_mm256_and_si256(shifted, _mm256_set1_epi32(1)));
}

FV_INLINE vf vf_shift_to_exponent(vf a) { return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a), 23)); }

FV_INLINE vf vf_fold(vf a, vf b, int level) {
    if (level < 2) return vf_add(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xDD));
    return vf_add(_mm256_blend_ps(a, b, 0xF0), _mm256_permute2f128_ps(a, b, 0x21));
}
