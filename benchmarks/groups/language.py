"""The language models' perplexity on a corpus's last lines, beside a Kneser-Ney trigram's and mixed with it."""

from functools import partial
from itertools import product

import numpy as np

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.peers.kneser_ney import KneserNey
from fastvec.embeddings.lm.network import FIRST_WORD

HELD_OUT_SHARE, WORDS = 0.02, 30_000


def perplexity(bench: Bench) -> None:
    """The language models against a Kneser-Ney trigram."""
    table = bench.table("perplexity", "Model")
    lines = list(filter(str.strip, bench.data.corpus().read_text("utf-8").split("\n")))
    cut, train, trigram = int(len(lines) * (1 - HELD_OUT_SHARE)), bench.folder / "train.txt", None
    train.write_text("\n".join(lines[:cut]), "utf-8")
    for seed, name in product(bench.seeds, ("rnnlm", "hlbl", "nnlm")):
        model = fastvec.LanguageModel(model=name, max_vocab=WORDS, threads=bench.threads, seed=seed, **bench.short())
        seconds = timed(partial(model.fit, train, progress=False))
        scorer = model._scorer
        test = scorer.ids_of(scorer.words_of(lines[cut:])[0])
        if trigram is None:
            seen = scorer.ids_of(scorer.words_of(lines[:cut])[0])
            trigram = KneserNey(seen, FIRST_WORD + len(model.vectors)).word_logs(test)
            table.add("Kneser-Ney trigram", {"Alone": np.exp(-trigram.mean())})
        own = scorer.log_probabilities(test, bench.threads).astype(float)
        alone, mixed = np.exp(-own.mean()), 2 * np.exp(-np.logaddexp(own, trigram).mean())
        cells = {"Alone": alone, "Mixed with the trigram": mixed}
        gain = 100 * (1 - mixed / np.exp(-trigram.mean()))
        table.add(f"`{name}`", cells | {"The mixture's gain, %": gain, "Training, s": seconds})
