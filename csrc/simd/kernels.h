/* The list of kernels, which is all that this folder knows of the models.
 *
 * A kernel `name` has its type, fv_name_fn, in its subject's header, and its code in the subject's _kernel.h. */
#ifndef FV_KERNELS_H
#define FV_KERNELS_H

#include "layers/layers.h"
#include "adagrad/adagrad.h"
#include "classifier/classifier.h"
#include "crf/crf.h"
#include "feedforward/feedforward.h"
#include "glove/glove.h"
#include "lm/lm.h"
#include "ntn/ntn.h"
#include "reranker/reranker.h"
#include "trees/trees.h"
#include "word2vec/word2vec.h"

#define FV_KERNELS(X) \
    X(affine_forward) \
    X(sparse_adagrad_step) \
    X(classifier_train) \
    X(classifier_predict) \
    X(crf_learn) \
    X(crf_decode) \
    X(feedforward_train) \
    X(feedforward_score) \
    X(glove_train) \
    X(lm_run) \
    X(ntn_learn) \
    X(ntn_score) \
    X(reranker_run) \
    X(tree_train) \
    X(tree_predict) \
    X(word2vec_train) \
    X(word2vec_step) \
    X(replica_flush)

#endif

/* An instruction set includes this file again, after its vector operations, to compile the kernels over those. */
#ifdef VF_LANES
#include "simd/functions.h"

/* The models are built from these two. */
#include "layers/layers_kernel.h"
#include "adagrad/adagrad_kernel.h"

#include "crf/crf_kernel.h"
#include "feedforward/feedforward_kernel.h"
#include "glove/glove_kernel.h"
#include "lm/lm_kernel.h"
#include "ntn/ntn_kernel.h"
#include "reranker/reranker_kernel.h"
#include "trees/trees_kernel.h"
#include "word2vec/word2vec_kernel.h"

/* This one is built from word2vec's. */
#include "classifier/classifier_kernel.h"
#endif
