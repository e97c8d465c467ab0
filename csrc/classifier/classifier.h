/* A linear text classifier. A text's hidden vector is the weighted sum of its features' input rows:
 *
 *   h = sum_k weight_k inputs[row_k],   score_l = outputs[l] . h + bias_l
 *
 * With few labels there are no outputs, and h is the scores. Threads race on the rows, as they do in word2vec. */
#ifndef FV_CLASSIFIER_H
#define FV_CLASSIFIER_H

#include "classifier/features.h"
#include "layers/layers.h"
#include "word2vec/word2vec.h"

/* The numbers are fastText's. */
typedef enum { FV_HIERARCHICAL = 1, FV_NEGATIVE_SAMPLING, FV_SOFTMAX, FV_ONE_VS_ALL } fv_label_loss;

typedef struct {
    uint8_t *inputs; /* In a mapped file they are neither aligned nor padded, and cannot be trained. */
    size_t stride, dim;
    float *outputs;    /* padded rows, one for each label or inner node, or NULL */
    const float *bias; /* padded, and never trained */
    uint32_t labels;
    fv_label_loss loss;
    /* The tree's leaves are the labels, and its inner node n is labels + n. The root comes last. Branch b of node n
     * leads to children[2n + b], and parents has 2n + b for each leaf and node. */
    const uint32_t *children, *parents;
    int as_fasttext; /* Its probabilities have 1e-5 added, and its sigmoid is a table. */
} fv_classifier;

typedef struct {
    const uint32_t *labels;
    const int64_t *spans; /* Line k has labels[spans[2k], spans[2k + 1]). */
    float rate, dropout;
    float *input_sums, *output_sums; /* AdaGrad's, one for each row, or NULL for plain SGD */
    const fv_alias *noise;
    uint32_t negative;
    fv_replica inputs, outputs; /* A thread merges its copies of the hot rows after each batch. */
    fv_random random;
    double loss;
} fv_classifier_training;

/* Room for one text: two padded rows, the padded scores, and a feature for each label, each negative and one more. */
typedef struct {
    float *rows, *scores;
    fv_feature *targets;
} fv_classifier_scratch;

/* One step for each line, which uses its features up. */
typedef void fv_classifier_train_fn(const fv_classifier *model, fv_feature_batch *batch,
                                    fv_classifier_training *training, const fv_classifier_scratch *scratch);

/* Gives each line `topn` labels with their probabilities as weights, best first. Those that are missing, or less likely
 * than the threshold, are FV_NO_ROW. `best` has room for one more. */
typedef void fv_classifier_predict_fn(const fv_classifier *model, const fv_feature_batch *batch, size_t topn,
                                      float threshold, fv_feature *best, const fv_classifier_scratch *scratch);

#endif
