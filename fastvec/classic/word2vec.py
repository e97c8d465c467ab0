"""`fastvec word2vec`: a stand-in for word2vec.c."""

from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import fill_uniform
from fastvec._runtime.options import integer
from fastvec.classic.text import OriginalText
from fastvec.classic.tool import Flag, PrintedProgress, Tool, check_standard_output
from fastvec.corpus.vocabulary import Vocabulary, require_frequent
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.embeddings.word2vec.model import Word2Vec
from fastvec.embeddings.word2vec.trainer import train_encoded
from fastvec.errors import OptionError
from fastvec.io.paths import list_files
from fastvec.io.read import display_name
from fastvec.io.write import atomic_output, check_outputs
from fastvec.vectors.kmeans import word_classes
from fastvec.vectors.writers import write_vectors

# Row 0 of every file. It stands for the end of a line, and is never trained.
LINE_END = "</s>"


def run(flags: SimpleNamespace) -> None:
    model = _build_model(flags)
    if flags.train is None:
        raise OptionError("train", "must name the corpus")
    corpus = list_files([flags.train])
    inputs = [*corpus, flags.read_vocab] if flags.read_vocab else corpus
    check_outputs(list(filter(None, (flags.output, flags.save_vocab))), inputs)
    check_standard_output(inputs)

    log = PrintedProgress(flags.debug > 0)
    context = FitContext(PrintedProgress(flags.debug > 1), model.threads)
    print(f"Starting training using file {display_name(flags.train)}", flush=True)
    listed = _read_vocabulary(flags.read_vocab, flags.min_count) if flags.read_vocab else None
    text = OriginalText(corpus)
    with context.count(text.source()) as counted:
        vocabulary, line_ends = _split_off_line_end(listed or counted.vocabulary(flags.min_count))
        if listed is None:
            line_ends = text.line_feeds + int(counted.counts_of([LINE_END])[0])
        full = Vocabulary([LINE_END, *vocabulary.words], np.append(line_ends, vocabulary.counts))
        log.note(f"Vocab size: {len(full)}")
        log.note(f"Words in train file: {sum(full.counts.tolist())}")
        if flags.output:
            config = Word2VecConfig.of(vars(model) | {"one_rate": True})
            # The output rows are freed here, which leaves their memory to the file's cache.
            vectors = train_encoded(config, counted.encode(vocabulary, LINE_END), context).arrays["vectors"]
            _write(full.words, vectors, flags)
    if flags.save_vocab:
        with atomic_output(flags.save_vocab) as file:
            file.write(full.to_bytes())


def _build_model(flags: SimpleNamespace) -> Word2Vec:
    """The model only checks the flags, and holds them as options."""
    integer("classes", flags.classes, 0)
    return Word2Vec(
        model="cbow" if flags.cbow else "skipgram",
        dim=flags.size,
        window=flags.window,
        epochs=flags.iter,
        min_count=flags.min_count,
        negative=flags.negative,
        hs=bool(flags.hs),
        sample=flags.sample,
        rate=(0.05 if flags.cbow else 0.025) if flags.alpha is None else flags.alpha,
        threads=flags.threads,
        seed=flags.seed,
    )


def _read_vocabulary(path: str, min_count: int) -> Vocabulary:
    listed = Vocabulary.read(path)
    require_frequent(display_name(path), int(listed.counts.max()), min_count)
    frequent = (entry for entry in listed.entries() if entry[1] >= min_count or entry[0] == LINE_END)
    return Vocabulary.of(frequent).ranked()


def _split_off_line_end(vocabulary: Vocabulary) -> tuple[Vocabulary, int]:
    if LINE_END not in vocabulary.words:
        return vocabulary, 0
    row = vocabulary.words.index(LINE_END)
    words = vocabulary.words[:row] + vocabulary.words[row + 1 :]
    return Vocabulary(words, np.delete(vocabulary.counts, row)), int(vocabulary.counts[row])


def _write(keys: list[str], vectors: NDArray[np.float32], flags: SimpleNamespace) -> None:
    marker = np.empty((1, flags.size), np.float32)
    fill_uniform(marker, 0.5 / flags.size, np.random.default_rng(flags.seed))
    if flags.classes:
        with atomic_output(flags.output) as file:
            file.write(Vocabulary(keys, word_classes(np.concatenate([marker, vectors]), flags.classes)).to_bytes())
    elif flags.binary:
        write_vectors(flags.output, keys, vectors, "word2vec-binary", first_row=marker)
    else:
        write_vectors(flags.output, keys, vectors, "word2vec-text", six_decimals=True, ending=b" \n", first_row=marker)


TOOL = Tool(
    "word2vec",
    [
        Flag("train", str, None, "the corpus"),
        Flag("output", str, None, "where to write the vectors; without it, only the vocabulary is made"),
        Flag("size", int, 100, "dimension of the word vectors", "dim"),
        Flag("window", int, 5, "farthest context word"),
        Flag("sample", float, 1e-3, "subsample words above this share of the corpus"),
        Flag("hs", int, 0, "1 adds hierarchical softmax"),
        Flag("negative", int, 5, "negative samples, or 0 for none"),
        Flag("threads", int, 12, "threads to train on"),
        Flag("iter", int, 5, "passes over the corpus", "epochs"),
        Flag("min-count", int, 5, "leave out rarer words"),
        Flag("cbow", int, 1, "1 for CBOW, 0 for skip-gram"),
        Flag("alpha", float, None, "first learning rate (default: 0.05 for CBOW, 0.025 for skip-gram)", "rate"),
        Flag("classes", int, 0, "write this many k-means word classes in place of vectors"),
        Flag("binary", int, 0, "1 writes the binary format"),
        Flag("debug", int, 2, "1 logs the vocabulary's size, 2 also the progress"),
        Flag("save-vocab", str, None, "write the vocabulary to this file"),
        Flag("read-vocab", str, None, "take the vocabulary from this file"),
        Flag("seed", int, 1, "with one thread, a seed repeats exactly"),
    ],
    "-train corpus.txt -output vectors.bin -cbow 0 -size 200 -binary 1",
    run,
)
