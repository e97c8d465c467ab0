/* Products of small matrices. A `width` is a padded row length, and so a whole number of vectors. */

#define PRODUCT_ROWS 6
#define PRODUCT_VECTORS (VF_REGISTERS / 8)
#define PRODUCT_DEPTH 128 /* rows of b that stay in the first-level cache together */
#define DOT_ROWS (VF_REGISTERS / 4 - 2)
#define DOT_LENGTH 768 /* floats of each row of a tile that stay in the first-level cache together */
#define DOT_COLUMNS 4
#define BLEND_VECTORS 12

/* Element (i, k) is at[i * row_step + k * column_step], so a transpose is a swap of the steps. */
typedef struct {
    const float *at;
    size_t row_step, column_step;
} strided;

FV_INLINE void product_tile(int rows, int vectors, float *c, strided a, const float *b, size_t depth, size_t width,
                            int adding) {
    vf sums[PRODUCT_ROWS][PRODUCT_VECTORS];
    FV_UNROLL for (int i = 0; i < rows; i++) {
        FV_UNROLL for (int v = 0; v < vectors; v++)
            sums[i][v] = adding ? vf_load(c + i * width + v * VF_LANES) : vf_set(0);
    }
    for (size_t k = 0; k < depth; k++) {
        vf right[PRODUCT_VECTORS];
        FV_UNROLL for (int v = 0; v < vectors; v++) {
            right[v] = vf_load(b + k * width + v * VF_LANES);
            VF_PIN(right[v]);
        }
        FV_UNROLL for (int i = 0; i < rows; i++) {
            vf left = vf_set(a.at[i * a.row_step + k * a.column_step]);
            FV_UNROLL for (int v = 0; v < vectors; v++) sums[i][v] = vf_fma(left, right[v], sums[i][v]);
        }
    }
    FV_UNROLL for (int i = 0; i < rows; i++) {
        FV_UNROLL for (int v = 0; v < vectors; v++) vf_store(c + i * width + v * VF_LANES, sums[i][v]);
    }
}

FV_INLINE void product_panel(int vectors, float *c, strided a, const float *b, size_t rows, size_t depth, size_t width,
                             int adding) {
    for (size_t step; rows; rows -= step, c += step * width, a.at += step * a.row_step) {
        if (rows >= PRODUCT_ROWS) product_tile(step = PRODUCT_ROWS, vectors, c, a, b, depth, width, adding);
        else if (rows >= 2) product_tile(step = 2, vectors, c, a, b, depth, width, adding);
        else product_tile(step = 1, vectors, c, a, b, depth, width, adding);
    }
}

FV_OUTLINE void product_of(float *c, strided a, const float *b, size_t rows, size_t depth, size_t width, int adding) {
    if (!depth && !adding) memset(c, 0, rows * width * sizeof *c);
    for (size_t k = 0; k < depth; k += PRODUCT_DEPTH, adding = 1) {
        const strided left = {a.at + k * a.column_step, a.row_step, a.column_step};
        size_t part = FV_MIN(depth - k, PRODUCT_DEPTH), d = 0;
        for (; d + PRODUCT_VECTORS * VF_LANES <= width; d += PRODUCT_VECTORS * VF_LANES)
            product_panel(PRODUCT_VECTORS, c + d, left, b + k * width + d, rows, part, width, adding);
        for (; d < width; d += VF_LANES) product_panel(1, c + d, left, b + k * width + d, rows, part, width, adding);
    }
}

/* c (rows x width) = a (rows x depth) b (depth x width). */
FV_INLINE void matrix_product(float *c, strided a, const float *b, size_t rows, size_t depth, size_t width) {
    product_of(c, a, b, rows, depth, width, 0);
}

FV_INLINE void add_product(float *c, strided a, const float *b, size_t rows, size_t depth, size_t width) {
    product_of(c, a, b, rows, depth, width, 1);
}

FV_INLINE void vector_product_part(int vectors, float *c, const float *a, const float *b, size_t depth, size_t width) {
    enum { CHAINS = 4 }; /* a single sum would wait for each multiply-add to finish */
    vf sums[CHAINS][2];
    FV_UNROLL for (int i = 0; i < CHAINS; i++) {
        FV_UNROLL for (int v = 0; v < vectors; v++) sums[i][v] = i ? vf_set(0) : vf_load(c + v * VF_LANES);
    }
    size_t k = 0;
    for (; k + CHAINS <= depth; k += CHAINS) {
        FV_UNROLL for (int i = 0; i < CHAINS; i++) {
            FV_UNROLL for (int v = 0; v < vectors; v++)
                sums[i][v] = vf_fma(vf_set(a[k + i]), vf_load(b + (k + i) * width + v * VF_LANES), sums[i][v]);
        }
    }
    FV_UNROLL for (int v = 0; v < vectors; v++) {
        vf sum = vf_add(vf_add(sums[0][v], sums[1][v]), vf_add(sums[2][v], sums[3][v]));
        for (size_t rest = k; rest < depth; rest++)
            sum = vf_fma(vf_set(a[rest]), vf_load(b + rest * width + v * VF_LANES), sum);
        vf_store(c + v * VF_LANES, sum);
    }
}

/* `add_product` for one row. */
FV_OUTLINE void add_vector_product(float *c, const float *a, const float *b, size_t depth, size_t width) {
    size_t d = 0;
    for (; d + 2 * VF_LANES <= width; d += 2 * VF_LANES) vector_product_part(2, c + d, a, b + d, depth, width);
    if (d < width) vector_product_part(1, c + d, a, b + d, depth, width);
}

/* Sets or adds to up to DOT_COLUMNS dots for each of `rows` rows of a, over `length` floats. A tile that overhangs b
 * repeats its last row. */
FV_INLINE void dot_tile(int rows, float *c, size_t stride, const float *a, const float *b, size_t columns, size_t width,
                        size_t length, int adding) {
    vf sums[DOT_ROWS][DOT_COLUMNS];
    FV_UNROLL for (int i = 0; i < rows; i++) {
        FV_UNROLL for (int j = 0; j < DOT_COLUMNS; j++) sums[i][j] = vf_set(0);
    }
    for (size_t d = 0; d < length; d += VF_LANES) {
        vf right[DOT_COLUMNS];
        FV_UNROLL for (size_t j = 0; j < DOT_COLUMNS; j++) {
            right[j] = vf_load(b + FV_MIN(j, columns - 1) * width + d);
            VF_PIN(right[j]);
        }
        FV_UNROLL for (int i = 0; i < rows; i++) {
            vf left = vf_load(a + i * width + d);
            VF_PIN(left);
            FV_UNROLL for (int j = 0; j < DOT_COLUMNS; j++) sums[i][j] = vf_fma(left, right[j], sums[i][j]);
        }
    }
    FV_UNROLL for (int i = 0; i < rows; i++) {
        float dots[VF_LANES], *target = c + i * stride;
        vf_store(dots, vf_totals(sums[i], DOT_COLUMNS));
        for (size_t j = 0; adding && j < FV_MIN(columns, DOT_COLUMNS); j++) dots[j] += target[j];
        if (columns >= DOT_COLUMNS) memcpy(target, dots, DOT_COLUMNS * sizeof *dots);
        else memcpy(target, dots, columns * sizeof *dots);
    }
}

/* c[i * stride + j] = row i of a . row j of b. */
FV_OUTLINE void matrix_dots(float *c, size_t stride, const float *a, size_t a_rows, const float *b, size_t b_rows,
                            size_t width) {
    for (size_t step; a_rows; a_rows -= step, a += step * width, c += step * stride) {
        step = a_rows >= DOT_ROWS ? DOT_ROWS : FV_MIN(a_rows, 2);
        for (size_t d = 0; d < width; d += DOT_LENGTH) {
            const size_t length = FV_MIN(width - d, DOT_LENGTH);
            for (size_t j = 0; j < b_rows; j += DOT_COLUMNS) {
#define DOT_TILE(rows) dot_tile(rows, c + j, stride, a + d, b + j * width + d, b_rows - j, width, length, d > 0)
                if (step == DOT_ROWS) DOT_TILE(DOT_ROWS);
                else if (step == 2) DOT_TILE(2);
                else DOT_TILE(1);
#undef DOT_TILE
            }
        }
    }
}

FV_INLINE void blend_part(int vectors, float *sum, const float *const *rows, const float *weights, size_t count,
                          size_t d, int prefetch) {
    vf sums[BLEND_VECTORS];
    FV_UNROLL for (int v = 0; v < vectors; v++) sums[v] = vf_load(sum + d + v * VF_LANES);
    for (size_t k = 0; k < count; k++) {
        const float *row = rows[k] + d;
        vf weight = vf_set(weights[k]);
        FV_UNROLL for (int at = 0; at < prefetch * vectors * VF_LANES; at += FV_CACHE_LINE / sizeof *row)
            FV_PREFETCH(row + vectors * VF_LANES + at);
        FV_UNROLL for (int v = 0; v < vectors; v++) sums[v] = vf_fma(weight, vf_load(row + v * VF_LANES), sums[v]);
    }
    FV_UNROLL for (int v = 0; v < vectors; v++) vf_store(sum + d + v * VF_LANES, sums[v]);
}

/* sum += the weighted sum of rows that may lie anywhere: a vector times a matrix, with its zeros left out.
 * With `prefetch`, each part of a row is fetched while the part before it is summed. */
FV_OUTLINE void blend_rows(float *sum, const float *const *rows, const float *weights, size_t count, size_t width,
                           int prefetch) {
#define BLEND_IF_ROOM(vectors) \
    for (; d + (vectors) * VF_LANES <= width; d += (vectors) * VF_LANES) \
        blend_part(vectors, sum, rows, weights, count, d, 0)
    size_t d = 0;
    for (; prefetch && d + BLEND_VECTORS * VF_LANES < width; d += BLEND_VECTORS * VF_LANES)
        blend_part(BLEND_VECTORS, sum, rows, weights, count, d, 1);
    BLEND_IF_ROOM(BLEND_VECTORS);
    BLEND_IF_ROOM(8);
    BLEND_IF_ROOM(6);
    BLEND_IF_ROOM(4);
    BLEND_IF_ROOM(2);
    BLEND_IF_ROOM(1);
#undef BLEND_IF_ROOM
}

FV_INLINE void add_row(float *sum, const float *row, size_t width) {
    for (size_t d = 0; d < width; d += VF_LANES) vf_store(sum + d, vf_add(vf_load(sum + d), vf_load(row + d)));
}

FV_INLINE void multiply_rows(float *product, const float *a, const float *b, size_t width) {
    for (size_t d = 0; d < width; d += VF_LANES) vf_store(product + d, vf_mul(vf_load(a + d), vf_load(b + d)));
}

FV_INLINE void add_scaled_row(float *sum, const float *row, float scale, size_t width) {
    for (size_t d = 0; d < width; d += VF_LANES)
        vf_store(sum + d, vf_fma(vf_set(scale), vf_load(row + d), vf_load(sum + d)));
}

FV_INLINE float dot_rows(const float *a, const float *b, size_t width) {
    vf sum = vf_set(0);
    for (size_t d = 0; d < width; d += VF_LANES) sum = vf_fma(vf_load(a + d), vf_load(b + d), sum);
    return vf_sum(sum);
}
