/* Every kernel, over the vector operations that the including file has chosen. */
#include "simd/functions.h"

#include "glove/glove_kernel.h"
#include "word2vec/word2vec_kernel.h"

#include "layers/matrix_kernel.h"
#include "layers/layers_kernel.h"
#include "adagrad/adagrad_kernel.h"
#include "feedforward/train_kernel.h"
#include "feedforward/score_kernel.h"
#include "layers/tensor_kernel.h"
#include "ntn/ntn_kernel.h"

#include "trees/recursive_kernel.h"
#include "trees/lstm_kernel.h"
#include "trees/conv_kernel.h"
#include "trees/head_kernel.h"
#include "trees/trees_kernel.h"
#include "reranker/reranker_kernel.h"

#include "lm/lm_kernel.h"
#include "crf/crf_kernel.h"

#define FV_KERNEL_TABLE(isa) \
    {isa, word2vec_train, word2vec_step, replica_flush, glove_train, affine_forward, network_train, network_score, \
     tree_train, tree_predict, descend, untied_run, chain_learn, chain_decode, context_run, ntn_run}
