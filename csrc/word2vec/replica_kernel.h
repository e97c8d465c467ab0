/* Reading and merging a thread's copies of hot rows; fv_replica explains why they exist. */

/* Adds our change to the one that other threads made meanwhile. Where both corrected the same error, a plain sum
 * would overshoot, and with many cores diverge. So the part of ours that repeats theirs is damped:
 *
 *   merged = base + ours + theirs - damping * clamp(ours . theirs / theirs . theirs, 0, 1) * theirs */
static void replica_merge(const fv_replica *replica, uint32_t row) {
    size_t stride = replica->stride;
    float *shared = replica->shared + row * stride, *local = replica->local + row * stride;
    float *base = replica->base + row * stride;
    vf agreement = vf_set(0), their_square = vf_set(0);
    for (size_t d = 0; d < stride; d += VF_LANES) {
        vf ours = vf_sub(vf_load(local + d), vf_load(base + d)),
           theirs = vf_sub(vf_load(shared + d), vf_load(base + d));
        agreement = vf_fma(ours, theirs, agreement);
        their_square = vf_fma(theirs, theirs, their_square);
    }
    float overlap = vf_sum(agreement) / (vf_sum(their_square) + 1e-30f);
    const vf unrepeated = vf_set(1 - replica->damping * FV_MIN(FV_MAX(overlap, 0.0f), 1.0f));
    for (size_t d = 0; d < stride; d += VF_LANES) {
        vf merged = vf_fma(unrepeated, vf_sub(vf_load(shared + d), vf_load(base + d)), vf_load(local + d));
        vf_store(shared + d, merged);
        vf_store(local + d, merged);
        vf_store(base + d, merged);
    }
}

/* The shared row is probably in another core's cache. So its merge waits, while it is fetched, until the next row is
 * due. Only a row's first use needs a fresh copy at once. */
FV_OUTLINE void replica_due(const fv_replica *replica, uint32_t row) {
    const int first_use = replica->uses_left[row] < 0;
    replica->uses_left[row] = row == replica->hot ? INT32_MAX : replica->interval;
    if (row == replica->hot) return;
    if (first_use) {
        replica_merge(replica, row);
        return;
    }
    prefetch_write_floats(replica->shared + row * replica->stride, replica->stride);
    prefetch_write_floats(replica->base + row * replica->stride, replica->stride);
    if (*replica->waiting) replica_merge(replica, *replica->waiting - 1);
    *replica->waiting = row + 1;
}

/* Where this thread trains the row. Valid once replica_use has been called for it. */
FV_INLINE float *replica_row(const fv_replica *replica, uint32_t row) {
    /* Hot or not is a coin toss, so index instead of branching. */
    float *const homes[2] = {replica->shared, replica->local};
    return homes[row < replica->hot] + row * replica->stride;
}

/* The factor of the row's learning rate. */
FV_INLINE float replica_scale(const fv_replica *replica, uint32_t row, float epochs) {
    return replica->rates ? 1 / sqrtf(replica->rates[row].start + replica->rates[row].per_epoch * epochs) : 1;
}

/* Applies the weight decay of a row that is in use, whose own rate is `rate`. */
FV_INLINE void replica_shrink(const fv_replica *replica, uint32_t row, float rate, size_t width) {
    if (!replica->rates || !replica->rates[row].weight_decay) return;
    float *weights = replica_row(replica, row);
    const vf lost = vf_set(-FV_MIN(rate * replica->rates[row].weight_decay, 0.5f));
    for (size_t d = 0; d < width; d += VF_LANES)
        vf_store(weights + d, vf_fma(lost, vf_load(weights + d), vf_load(weights + d)));
}

/* Announces that the row will be trained soon. */
FV_INLINE float *replica_use(const fv_replica *replica, uint32_t row) {
    uint32_t counter = FV_MIN(row, replica->hot);
    if (--replica->uses_left[counter] <= 0) replica_due(replica, counter);
    if (replica->rates) { /* An entry may straddle two cache lines. */
        FV_PREFETCH(&replica->rates[row].start);
        FV_PREFETCH(&replica->rates[row].weight_decay);
    }
    return replica_row(replica, row);
}

static void replica_flush(const fv_replica *replica) {
    for (uint32_t row = 0; row < replica->hot; row++) {
        if (replica->uses_left[row] == 0) continue;
        replica_merge(replica, row);
        replica->uses_left[row] = 0; /* so that the next use starts from a fresh copy */
    }
    if (replica->hot) *replica->waiting = 0;
}
