/* The tensor product z' V_k z, as a plain layer over the products of pairs of z's elements.
 *
 * V_k[i][j] and V_k[j][i] weigh the same product, so one weight serves both, which halves the work. For an even
 * `size`, product r * size + j is z[j] z[(j + r) mod size], with r from 0 to size / 2. `z` is a padded row, and a last
 * vector may reach past the products' end. */

FV_INLINE void repeat_twice(float *twice, const float *z, size_t size) {
    for (size_t j = 0; j < size; j += VF_LANES) vf_store(twice + j, vf_load(z + j));
    for (size_t j = 0; j < size; j += VF_LANES) vf_store(twice + size + j, vf_load(z + j));
    vf_store(twice + 2 * size, vf_set(0));
}

FV_INLINE void pair_products(float *products, const float *z, size_t size) {
    float twice[2 * FV_MAX_WIDTH + VF_LANES];
    repeat_twice(twice, z, size);
    for (size_t r = 0; r <= size / 2; r++, products += size)
        for (size_t j = 0; j < size; j += VF_LANES)
            vf_store(products + j, vf_mul(vf_load(z + j), vf_load(twice + r + j)));
}

/* Fills a padded row of fv_tensor_features. */
FV_INLINE void tensor_features(float *features, const float *z, size_t size) {
    const size_t products = fv_pair_products(size), used = fv_tensor_features(size);
    pair_products(features, z, size);
    memcpy(features + products, z, size * sizeof *z);
    features[used - 1] = 1;
    memset(features + used, 0, (FV_PADDED(used) - used) * sizeof *z);
}

/* Adds to the first `size` floats of the padded row `dz`, and spoils the rest. */
FV_INLINE void pair_products_backward(float *dz, const float *errors, const float *z, size_t size) {
    float twice[2 * FV_MAX_WIDTH + VF_LANES];
    static const float LANES[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    repeat_twice(twice, z, size);
    for (size_t j = 0; j < size; j += VF_LANES) {
        vf own = vf_load(dz + j), before = vf_set(0), wrapped = vf_set(0);
        vf wraps = vf_add(vf_load(LANES), vf_set((float)j));
        for (size_t r = 0; r <= size / 2; r++, wraps = vf_sub(wraps, vf_set(1))) {
            /* Element j is the first factor of product j, and the second of product j - r, which may wrap round. */
            const float *row = errors + r * size;
            const vf other = vf_load(twice + size + j - r);
            own = vf_fma(vf_load(row + j), vf_load(twice + j + r), own);
            before = vf_fma(vf_if_negative(wraps, vf_set(0), vf_load(row + j - r)), other, before);
            if (j < r) wrapped = vf_fma(vf_if_negative(wraps, vf_load(row + size + j - r), vf_set(0)), other, wrapped);
        }
        vf_store(dz + j, vf_add(own, vf_add(before, wrapped)));
    }
}
