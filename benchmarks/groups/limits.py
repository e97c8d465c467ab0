"""What limits the kernels on one core."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.groups.word2vec import Job
from benchmarks.loops import MEMORY, encoded, predictions_per_second, word2vec_run
from benchmarks.probes import Probes
from fastvec._native.text import LINE_END
from fastvec._runtime.arrays import padded_zeros
from fastvec.cooccurrence.counter import CellCounter
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.embeddings.glove.config import GloVeConfig
from fastvec.embeddings.glove.tiles import Tiles, choose_stripes
from fastvec.embeddings.glove.weights import GloVeWeights
from fastvec.embeddings.word2vec.trainer import Word2VecTrainer
from fastvec.training.progress import Progress

DIMS = 100, 300
JOBS = {"Skip-gram": Job(), "CBOW": Job(cbow=True)}
JOBS |= {f"{name}, hierarchical": replace(job, hs=True, negative=0) for name, job in JOBS.items()}
SAMPLE_TOKENS, SAMPLE_TASKS = 1_000_000, 24


class Step(NamedTuple):
    """Of a position in word2vec, or a cell in GloVe."""

    seconds: float
    multiply_adds: float
    seconds_for_rows: float


def limits(bench: Bench) -> None:
    """The peak multiply-add rate, the bandwidth to random rows, and each kernel's share of them."""
    probes, corpus, table = Probes(bench.folder), encoded(bench.data.corpus()), bench.table("kernels", "One thread")
    machine, rounds = bench.table("machine", "Threads"), 10**6 if bench.quick else 10**8
    for _, threads in product(bench.seeds, sorted({1, bench.threads})):
        cells = {"Billion multiply-adds/s": probes.multiply_adds_per_second(threads, rounds) / 1e9}
        for dim in DIMS:
            (matrix := padded_zeros(2 * len(corpus.vocabulary), dim)).fill(0)
            rows = np.random.default_rng(0).integers(len(matrix), size=rounds // 50)
            size = len(rows) * matrix[0].nbytes
            cells[f"Random rows of dim {dim}, GB/s"] = size / probes.seconds_for_rows(matrix, rows, threads) / 1e9
        machine.add(str(threads), cells)
    peak = 1e9 * max(machine.rows["1"]["Billion multiply-adds/s"])
    jobs = {f"{name}, dim {dim}": replace(job, dim=dim) for name, job in JOBS.items() for dim in DIMS}
    steps = {name: _word2vec_steps(probes, corpus, job) for name, job in jobs.items()}
    steps |= {f"GloVe, dim {dim}": _glove_steps(probes, corpus, dim) for dim in DIMS}
    for name, measured in steps.items():
        with closing(measured):
            for step in islice(measured, bench.repeats):
                shares = step.multiply_adds / peak / step.seconds, step.seconds_for_rows / step.seconds
                cells = {"Million steps/s": 1e-6 / step.seconds, "Of peak arithmetic, %": 100 * shares[0]}
                table.add(name, cells | {"Of the rows' limit, %": 100 * shares[1]})
        arithmetic, memory = (table.median(name, column) for column in list(table.rows[name])[1:])
        table.add(name, {"Bound by": "arithmetic" if arithmetic > memory else "rows"})


def _word2vec_steps(probes: Probes, corpus: EncodedCorpus, job: Job) -> Iterator[Step]:
    run = word2vec_run(corpus, replace(job, threads=1))
    rows, positions, contexts, targets = _word2vec_work(run)
    matrix = padded_zeros(2 * len(corpus.vocabulary), job.dim)
    matrix.fill(0)
    multiply_adds = job.dim * (3 * targets + 2 * contexts if job.cbow else 3 * targets * contexts)
    while True:
        seconds = (1 if job.cbow else contexts) / predictions_per_second(run, SAMPLE_TASKS)
        yield Step(seconds, multiply_adds, probes.seconds_for_rows(matrix, rows) / positions)


def _word2vec_work(run: Word2VecTrainer) -> tuple[NDArray[np.int64], int, float, float]:
    """For a sample of the text: the rows that its positions bring in, their number, and mean contexts and targets."""
    config = run.config
    vocabulary = run.corpus.vocabulary
    tree = run.weights.tree
    ids, random = run.corpus.ids[:SAMPLE_TOKENS], np.random.default_rng(0)
    lines, ids = np.cumsum(ids == LINE_END)[ids != LINE_END], ids[ids != LINE_END].astype(np.int64)
    kept = random.random(len(ids)) < vocabulary.keep_chances(run.weights.schedule.sample)[ids]
    lines, words, reach = lines[kept], ids[kept], range(1, config.window + 1)
    contexts = sum(2 * np.mean(lines[d:] == lines[:-d]) * (config.window + 1 - d) / config.window for d in reach)
    if tree is None:
        shares = vocabulary.counts**config.negative_power
        draws = math.ceil(config.negative / run.negative_uses)
        drawn = random.choice(len(shares), (len(words), draws), p=shares / shares.sum())
        rows = np.column_stack([words, len(vocabulary) + np.column_stack([words, drawn])]).ravel()
        return rows, len(words), contexts, config.negative + 1
    starts, lengths = tree.starts[words].astype(np.int64), np.diff(tree.starts)[words].astype(np.int64)
    firsts = np.cumsum(lengths) - lengths
    nodes = tree.nodes[np.repeat(starts - firsts, lengths) + np.arange(lengths.sum())]
    return np.insert(len(vocabulary) + nodes.astype(np.int64), firsts, words), len(words), contexts, lengths.mean()


def _glove_steps(probes: Probes, corpus: EncodedCorpus, dim: int) -> Iterator[Step]:
    """A number costs 7: the dot product, and in each of two rows a step, its scaling and its AdaGrad sum."""
    config = GloVeConfig.of(vars(fastvec.GloVe(dim=dim)))
    weights = GloVeWeights(len(corpus.vocabulary), config, choose_stripes(len(corpus.vocabulary), dim))
    weights.start()
    with closing(Tiles(weights, MEMORY, 1)) as tiles:
        tiles.load(CellCounter(corpus, config.counting_window(), MEMORY, 2).cells(Progress(False)), Progress(False))
        tasks = list(islice(tiles.in_order(0), SAMPLE_TASKS))
        (train,) = tiles.workers()
        cells = np.concatenate([tiles.read(page) for task in tasks for page in task.pages])
        rows = np.column_stack([cells["row"], cells["column"]]).ravel()
        matrix = padded_zeros(*weights.rows.shape)
        matrix.fill(0)
        while True:
            seconds = timed(lambda: list(map(train, tasks)))
            yield Step(seconds / len(cells), 7 * dim, probes.seconds_for_rows(matrix, rows) / len(cells))
