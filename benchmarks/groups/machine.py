"""How training meets the machine: a model larger than any cache, and all the cores that there are."""

from itertools import product
from pathlib import Path

import numpy as np

import fastvec
from benchmarks.bench import Bench
from benchmarks.chart import EQUAL, OWN
from benchmarks.groups.curves import mean_score
from benchmarks.groups.word2vec import Job, commands
from fastvec._runtime.hardware import usable_cores

WORDS, QUICK_WORDS = 1_000_000, 5000
TOKENS_PER_WORD, LINE_TOKENS = 20, 1000
TOPICS, TOPICAL_SHARE = 100, 0.2
SCORED_WORDS = 2000


def large(bench: Bench) -> None:
    """A million words by 300, against gensim at equal settings."""
    corpus, output = bench.folder / "zipf.txt", bench.folder / "vectors.bin"
    _write_zipf_text(corpus, QUICK_WORDS if bench.quick else WORDS)
    programs = commands(bench, output, corpus)
    for cbow, seed, name in product((False, True), bench.seeds, ("gensim", EQUAL, OWN)):
        job = Job(cbow=cbow, dim=300, epochs=bench.epochs(2), min_count=1, threads=bench.threads, seed=seed)
        table = bench.table(f"{job.model}-large", f"{'CBOW' if cbow else 'Skip-gram'}, a million words", "Seconds")
        if bench.takes_turn(name, seed, table):
            output.unlink(missing_ok=True)
            table.add(name, bench.time(programs[name](job)) | {"Purity": _topic_purity(output)})


def cores(bench: Bench) -> None:
    """The speed-up from one thread to every core of this machine."""
    most, output = usable_cores(), bench.folder / "vectors.bin"
    counts = sorted({*(2**power for power in range(most.bit_length())), most})
    for model, seed, threads in product(("skipgram", "cbow", "glove"), bench.seeds, counts):
        figures = bench.train(output, "--model", model, "--threads", threads, seed=seed)
        table = bench.table(f"{model}-cores", f"`{model}`, threads", "Seconds")
        table.add(str(threads), figures | mean_score(bench.scores(output)))


def _write_zipf_text(path: Path, words: int) -> None:
    """Every word occurs. Word w has the topic w modulo TOPICS, and a line prefers the words of one topic."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, words + 1)
    drawn = random.choice(words, (words * (TOKENS_PER_WORD - 1) // LINE_TOKENS, LINE_TOKENS), p=shares / shares.sum())
    topical = drawn - drawn % TOPICS + random.integers(TOPICS, size=(len(drawn), 1))
    drawn = np.where((random.random(drawn.shape) < TOPICAL_SHARE) & (drawn >= TOPICS), topical, drawn)
    lines = np.concatenate([drawn, random.permutation(words).reshape(-1, LINE_TOKENS)])
    with open(path, "w") as file:
        file.writelines(" ".join(f"w{word}" for word in line.tolist()) + "\n" for line in random.permutation(lines))


def _topic_purity(path: Path) -> float:
    """Among some frequent words, the percentage of each one's five nearest that have its topic."""
    vectors = fastvec.Vectors.load(path, limit=2 * SCORED_WORDS)
    keys = [f"w{word}" for word in range(TOPICS, SCORED_WORDS) if f"w{word}" in vectors]
    nearest = fastvec.Vectors(keys, vectors[keys]).neighbours(keys, 5)
    pairs = [(int(key[1:]), int(other[1:])) for key, found in zip(keys, nearest, strict=True) for other, _ in found]
    return 100 * float(np.mean([(word - other) % TOPICS == 0 for word, other in pairs]))
