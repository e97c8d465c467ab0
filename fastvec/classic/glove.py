"""`fastvec glove`: a stand-in for GloVe's trainer."""

import sys
import time
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import numpy as np

from fastvec._runtime.hardware import thread_count
from fastvec._runtime.options import integer
from fastvec.classic.glove_files import ParameterFiles, read_parameters
from fastvec.classic.tool import SEED, VERBOSE, VOCAB_FILE, Flag, Tool, choose_seed, gigabytes
from fastvec.cooccurrence.glove_format import read_records
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.glove.config import GloVeConfig
from fastvec.embeddings.glove.model import GloVe
from fastvec.embeddings.glove.tiles import Tiles, choose_stripes
from fastvec.embeddings.glove.trainer import train_tiles
from fastvec.embeddings.glove.weights import GloVeWeights
from fastvec.training.progress import Progress


def run(flags: SimpleNamespace) -> None:
    progress = Progress(flags.verbose > 0)
    model = _build_model(flags, progress)
    every = integer("checkpoint_every", flags.checkpoint_every, 0)
    words = Vocabulary.read(flags.vocab_file).words
    files = ParameterFiles(
        words,
        flags.save_file,
        flags.gradsq_file or ("gradsq" if flags.save_gradsq else None),
        integer("binary", flags.binary, 0, 2),
        integer("model", flags.model, 0, 3),
        bool(flags.write_header),
    )
    inputs = [flags.vocab_file, flags.input_file]
    if flags.load_init_param:
        inputs.append(flags.init_param_file)
    if flags.load_init_gradsq:
        inputs.append(flags.init_gradsq_file)
    checkpoints = list(range(every, model.epochs + 1, every)) if every else []
    files.check([0, *checkpoints] if flags.save_init_param else checkpoints, inputs)
    shape = (2 * len(words), model.dim + 1)
    parameters = read_parameters(flags.init_param_file, shape, -np.inf) if flags.load_init_param else None
    sums = read_parameters(flags.init_gradsq_file, shape, 0) if flags.load_init_gradsq else None
    threads = thread_count(model.threads)
    weights = GloVeWeights(len(words), GloVeConfig.of(vars(model)), choose_stripes(len(words), model.dim))
    epochs = count(1)

    def after_epoch(loss: float) -> bool:
        epoch = next(epochs)
        print(f"{time.strftime('%x - %I:%M.%S%p')}, iter: {epoch:03d}, cost: {loss:f}", file=sys.stderr)
        if every and epoch % every == 0:
            weights.check([loss])
            files.save(weights, epoch)
        return False

    # As in the original, the seed picks only the starting parameters, so a run from loaded ones repeats.
    with closing(Tiles(weights, gigabytes(flags.memory), threads, seedless=True)) as tiles:
        tiles.load(read_records(flags.input_file, len(words)), progress)
        progress.note(f"Read {tiles.size} lines.")
        progress.note(f"vector size: {model.dim}")
        progress.note(f"vocab size: {len(words)}")
        weights.start(parameters, sums)
        if flags.save_init_param:
            files.save(weights, 0)
        losses = train_tiles(tiles, Progress(False), after_epoch)
    weights.finish(losses)
    files.save(weights)


def _build_model(flags: SimpleNamespace, progress: Progress) -> GloVe:
    """The model only checks the flags, and holds them as options."""
    return GloVe(
        dim=flags.vector_size,
        epochs=flags.iter,
        threads=flags.threads,
        rate=flags.eta,
        alpha=flags.alpha,
        x_max=flags.x_max,
        clip=flags.grad_clip,
        seed=choose_seed(flags.seed, progress),
    )


TOOL = Tool(
    "glove",
    [
        Flag("input-file", str, "cooccurrence.shuf.bin", "the records, shuffled or not"),
        VOCAB_FILE,
        Flag("save-file", str, "vectors", "the output's name, before .txt or .bin"),
        Flag("vector-size", int, 50, "dimension of the word vectors", "dim"),
        Flag("iter", int, 25, "passes over the records", "epochs"),
        Flag("threads", int, 8, "threads to train on"),
        Flag("eta", float, 0.05, "learning rate", "rate"),
        Flag("alpha", float, 0.75, "power of the weighting function"),
        Flag("x-max", float, 100.0, "the count from which a record has full weight"),
        Flag("grad-clip", float, 100.0, "bound on each component of a gradient", "clip"),
        Flag("binary", int, 0, "0 writes text, 1 binary, 2 both"),
        Flag("model", int, 2, "text rows: 0 all parameters, 1 word vector, 2 word + context, 3 word then context"),
        Flag("write-header", int, 0, "1 starts the text with its rows and width"),
        Flag("checkpoint-every", int, 0, "also save after every so many passes"),
        Flag("save-gradsq", int, 0, "1 also saves AdaGrad's sums"),
        Flag("gradsq-file", str, None, "their name; giving one turns saving on (default: gradsq)"),
        Flag("save-init-param", int, 0, "1 saves the starting parameters"),
        Flag("load-init-param", int, 0, "1 starts from -init-param-file"),
        Flag("init-param-file", str, "vectors.000.bin", "starting parameters"),
        Flag("load-init-gradsq", int, 0, "1 starts AdaGrad's sums from -init-gradsq-file"),
        Flag("init-gradsq-file", str, "gradsq.000.bin", "starting sums"),
        Flag("memory", float, 2.0, "gigabytes of records to hold in memory; the rest are streamed from disk"),
        SEED,
        VERBOSE,
    ],
    "-input-file cooccurrence.shuf.bin -vocab-file vocab.txt -save-file vectors -x-max 10",
    run,
)
