/* The kernels, compiled once for each instruction set. A caller picks a table once and calls it per chunk of work. */
#ifndef FV_DISPATCH_H
#define FV_DISPATCH_H

#include "lm/lm.h"
#include "feedforward/feedforward.h"
#include "ntn/ntn.h"
#include "glove/glove.h"
#include "word2vec/word2vec.h"
#include "crf/crf.h"
#include "trees/trees.h"
#include "reranker/reranker.h"

typedef struct {
    const char *name;
    fv_word2vec_train_fn *word2vec_train;
    fv_word2vec_step_fn *word2vec_step;
    fv_replica_flush_fn *replica_flush;
    fv_glove_train_fn *glove_train;
    fv_affine_forward_fn *affine_forward;
    fv_network_train_fn *network_train;
    fv_network_score_fn *network_score;
    fv_tree_train_fn *tree_train;
    fv_tree_predict_fn *tree_predict;
    fv_descend_fn *descend;
    fv_untied_fn *untied_run;
    fv_chain_learn_fn *chain_learn;
    fv_chain_decode_fn *chain_decode;
    fv_context_fn *context_run;
    fv_ntn_fn *ntn_run;
} fv_kernels;

extern const fv_kernels fv_kernels_baseline, fv_kernels_avx2, fv_kernels_avx512, fv_kernels_neon;

/* The tables that this CPU and operating system can run, fastest at rank 0; NULL past the last. */
const fv_kernels *fv_usable_kernels(int rank);

#endif
