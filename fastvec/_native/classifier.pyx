"""The text classifier's features, training and prediction."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._native.common cimport FV_LINE_FLOATS, address, check, floats, ids_below, require
from fastvec._native.layers cimport FV_PADDED
from fastvec._native.simd cimport kernels
from fastvec._native.text cimport TokenTable

import numpy as np

NO_ROW = FV_NO_ROW
FEATURE = np.dtype([("row", np.uint32), ("weight", np.float32)])


def split_labels(const uint8_t[::1] text not None, bytes prefix not None):
    cdef uint8_t[:, ::1] parts = np.empty((2, text.shape[0] + 1), np.uint8)
    cdef size_t sizes[2]
    cdef const uint8_t *start = prefix
    cdef size_t length = len(prefix)
    with nogil:
        fv_split_labels(&text[0], text.shape[0], start, length, &parts[0, 0], &parts[1, 0], sizes)
    return (<char *> &parts[0, 0])[: sizes[0]], (<char *> &parts[1, 0])[: sizes[1]]


cdef int require_spans(const int64_t[:, ::1] spans, int64_t length) except -1:
    cdef Py_ssize_t k
    require(spans.shape[1] == 2, "a span is a start and a stop")
    for k in range(spans.shape[0]):
        if not 0 <= spans[k, 0] <= spans[k, 1] <= length:
            raise ValueError("a span lies outside its array")
    return 0


cdef object with_copies(fv_replica *replica, matrix, uint32_t hot, float damping):
    require(hot <= matrix.shape[0], "there are too many hot rows")
    memory = np.empty(2 * matrix[:hot].size + FV_LINE_FLOATS, np.float32)
    start = -memory.ctypes.data // sizeof(float) % FV_LINE_FLOATS
    copies = memory[start : start + 2 * matrix[:hot].size].reshape(2, *matrix[:hot].shape)
    copies[:] = matrix[:hot].copy()  # Both must be the same, though other threads go on.
    replica.shared, replica.local, replica.base = floats(matrix, 0), floats(copies[0], 0), floats(copies[1], 0)
    replica.stride, replica.hot, replica.damping = matrix.shape[1], hot, damping
    return copies


cdef class Batch:
    cdef fv_feature_batch batch

    def __dealloc__(self):
        fv_feature_batch_free(&self.batch)


cdef class Featurizer:
    cdef fv_featurizer rule
    cdef readonly size_t rows
    cdef list batches
    cdef object borrowed

    def __init__(
        self, TokenTable dictionary not None, uint32_t words, bytes label_prefix not None, *, uint32_t min_n,
        uint32_t max_n, uint32_t buckets, uint32_t word_ngrams, bint tfidf, bint split_marks, bucket_rows=None,
        idf=None, vectors=None,
    ):
        require(words <= len(dictionary) and max(max_n, word_ngrams) <= 64, "the features do not fit together")
        self.batches = []
        self.borrowed = dictionary, label_prefix, bucket_rows, idf, vectors
        self.rule = fv_featurizer(
            &dictionary.table, words, label_prefix, len(label_prefix), fv_ngram_rule(min_n, max_n, buckets),
            word_ngrams, tfidf, split_marks, words, NULL, NULL, NULL, 0,
        )
        if vectors is not None:
            self.rule.first_bucket = self.rule.vector_dim = vectors.shape[1]
            self.rule.vectors = floats(vectors, words * self.rule.vector_dim)
        self.rows = <size_t> self.rule.first_bucket + buckets
        if bucket_rows is not None:
            self.rule.bucket_rows = ids_below(bucket_rows, (buckets,), 2**32)
            self.rows = <size_t> self.rule.first_bucket + int((bucket_rows + np.uint32(1)).max(initial=0))
        require(self.rows < FV_NO_ROW, "there are too many rows")
        if idf is not None:
            self.rule.idf = floats(idf, self.rows)

    cdef Batch take_batch(self):
        # A batch remembers recent words, so a later call takes it up again.
        return self.batches.pop() if self.batches else Batch()

    cdef int fill(self, Batch held, const uint8_t *text, const int64_t *spans, size_t lines) except -1 nogil:
        cdef fv_status status = fv_featurize(&self.rule, text, spans, lines, &held.batch)
        if status:
            with gil:
                check(status)
        return held.batch.lines

    def features(self, const uint8_t[::1] line not None):
        cdef Batch held = Batch()
        cdef int64_t[2] span = [0, line.shape[0]]
        self.fill(held, &line[0], span, 1)
        return np.frombuffer((<char *> held.batch.features)[: held.batch.starts[1] * sizeof(fv_feature)], FEATURE)

    def count(
        self, const uint8_t[::1] text not None, const int64_t[:, ::1] spans not None, uint32_t[::1] counts not None
    ):
        cdef Batch held = self.take_batch()
        cdef Py_ssize_t done = 0
        cdef size_t k
        cdef uint32_t row
        require_spans(spans, text.shape[0])
        require(<size_t> counts.shape[0] >= self.rows, "each row needs a count")
        with nogil:
            while done < spans.shape[0]:
                done += self.fill(held, &text[0], &spans[done, 0], spans.shape[0] - done)
                for k in range(held.batch.starts[held.batch.lines]):
                    row = held.batch.features[k].row
                    counts[row] += counts[row] < FV_NO_ROW
        self.batches.append(held)


cdef class ClassifierKernel:
    cdef const classifier_kernels *kernels
    cdef fv_classifier model
    cdef Featurizer featurizer
    cdef object inputs, outputs, borrowed

    def __init__(
        self, str isa, Featurizer featurizer not None, inputs, size_t dim, outputs, bias, uint32_t labels, int loss, *,
        children=None, bint as_fasttext=False,
    ):
        require(inputs.ndim == 2 and inputs.shape[0] >= featurizer.rows, "there are too few inputs")
        require(inputs.shape[1] >= dim > 0, "the inputs are too narrow")
        require(0 < labels < 2**31 and FV_HIERARCHICAL <= loss <= FV_ONE_VS_ALL, "needs labels and a loss")
        self.kernels = <const classifier_kernels *> kernels(isa)
        self.featurizer, self.inputs, self.outputs = featurizer, inputs, outputs
        self.model = fv_classifier(
            <uint8_t *> floats(inputs, 0), inputs.shape[1], dim, NULL, floats(bias, FV_PADDED(labels)), labels,
            <fv_label_loss> loss, NULL, NULL, as_fasttext,
        )
        if outputs is None:
            require(dim == labels and loss >= FV_SOFTMAX, "needs outputs")
        else:
            require(outputs.shape == (labels, FV_PADDED(dim)), "the outputs must be padded")
            self.model.outputs = floats(outputs, 0)
        parents = None
        if loss == FV_HIERARCHICAL:
            self.model.children = ids_below(children, (2 * labels - 2,), 2 * labels - 2)
            parents = np.argsort(children).astype(np.uint32)
            is_tree = (children[parents] == np.arange(len(parents))).all()
            require(is_tree and (children < labels + np.arange(len(parents)) // 2).all(), "the children are no tree")
            self.model.parents = <uint32_t *> address(parents)
        self.borrowed = bias, children, parents

    cdef object new_scratch(self, fv_classifier_scratch *scratch, size_t negative):
        cdef size_t rows = 2 * FV_PADDED(self.model.dim), scores = FV_PADDED(self.model.labels)
        memory = np.zeros(rows + scores + 2 * (self.model.labels + negative + 2), np.float32)
        cdef float *start = floats(memory, 0)
        scratch[0] = fv_classifier_scratch(start, start + rows, <fv_feature *> (start + rows + scores))
        return memory

    def predict(
        self, const uint8_t[::1] text not None, const int64_t[:, ::1] spans not None, size_t topn, float threshold
    ):
        cdef fv_classifier_scratch scratch
        cdef Batch held = self.featurizer.take_batch()
        cdef Py_ssize_t done = 0, lines
        require_spans(spans, text.shape[0])
        require(0 < topn <= self.model.labels, "topn lies outside the labels")
        memory = self.new_scratch(&scratch, 0)
        best = np.empty(spans.shape[0] * topn + 1, FEATURE)
        cdef fv_feature *found = <fv_feature *> address(best)
        with nogil:
            while done < spans.shape[0]:
                lines = self.featurizer.fill(held, &text[0], &spans[done, 0], spans.shape[0] - done)
                self.kernels.classifier_predict(&self.model, &held.batch, topn, threshold, found, &scratch)
                found += lines * topn
                done += lines
        self.featurizer.batches.append(held)
        return best[: spans.shape[0] * topn].reshape(-1, topn)

    def train(
        self, const uint8_t[::1] text not None, const int64_t[:, ::1] spans not None,
        const uint32_t[::1] labels not None, const int64_t[:, ::1] label_spans not None, float rate, uint64_t seed, *,
        float dropout=0, input_sums=None, output_sums=None, noise=None, uint32_t negative=0, uint32_t hot_inputs=0,
        bint hot_outputs=False, float damping=0,
    ):
        cdef fv_classifier_scratch scratch
        cdef fv_classifier_training training
        cdef Batch held = self.featurizer.take_batch()
        cdef Py_ssize_t done = 0, k
        cdef int64_t at
        require_spans(spans, text.shape[0])
        require_spans(label_spans, labels.shape[0])
        require(label_spans.shape[0] == spans.shape[0] and 0 <= dropout < 1, "the examples do not fit together")
        require(self.inputs.flags.writeable and self.model.stride == FV_PADDED(self.model.dim), "rows must be padded")
        for k in range(spans.shape[0]):
            for at in range(label_spans[k, 0], label_spans[k, 1]):
                if labels[at] >= self.model.labels:
                    raise ValueError("a label lies outside the model")
        memset(&training, 0, sizeof(training))
        training.labels, training.spans, training.rate, training.dropout = &labels[0], &label_spans[0, 0], rate, dropout
        training.random.seed = seed
        if input_sums is not None:
            training.input_sums = floats(input_sums, self.featurizer.rows)
            training.output_sums = floats(output_sums, self.model.labels)
        if self.model.loss == FV_NEGATIVE_SAMPLING:
            require(noise.dtype == np.uint32 and noise.shape == (self.model.labels, 2), "needs a noise table")
            require(noise[:, 1].max() < self.model.labels and negative <= 1 << 16, "the noise does not fit")
            training.noise, training.negative = <fv_alias *> address(noise), negative
        copies = [with_copies(&training.inputs, self.inputs, hot_inputs, damping)]
        if self.outputs is not None:
            copies.append(with_copies(&training.outputs, self.outputs, self.model.labels * hot_outputs, damping))
        memory = self.new_scratch(&scratch, negative)
        with nogil:
            while done < spans.shape[0]:
                done += self.featurizer.fill(held, &text[0], &spans[done, 0], spans.shape[0] - done)
                self.kernels.classifier_train(&self.model, &held.batch, &training, &scratch)
        self.featurizer.batches.append(held)
        return training.loss
