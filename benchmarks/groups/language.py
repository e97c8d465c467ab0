"""The language models' perplexity on a corpus's last lines, beside a Kneser-Ney trigram's and mixed with it."""

from functools import partial

import numpy as np

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.data import PART_TOKENS
from benchmarks.peers.kneser_ney import KneserNey
from fastvec.embeddings.lm.network import FIRST_WORD

HELD_OUT_SHARE, WORDS, SCORED_WORDS = 0.02, 30_000, 20


def perplexity(bench: Bench) -> None:
    """The language models against a Kneser-Ney trigram."""
    table = bench.table("perplexity", "Model")
    lines = list(filter(str.strip, bench.data.first_tokens(PART_TOKENS).read_text("utf-8").split("\n")))
    cut, train, trigram = int(len(lines) * (1 - HELD_OUT_SHARE)), bench.folder / "train.txt", None
    train.write_text("\n".join(lines[:cut]), "utf-8")
    for name in ("rnnlm", "hlbl", "nnlm"):
        model = fastvec.LanguageModel(model=name, max_vocab=WORDS, threads=bench.threads, **bench.short())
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
        cells |= {"The mixture's gain, %": gain, "Beats a misspelling, %": _beats_misspellings(model, lines[cut:])}
        table.add(f"`{name}`", cells | {"Training, s": seconds})


def _beats_misspellings(model: fastvec.LanguageModel, lines: list[str]) -> float:
    """How often the start of a line scores above a copy in which a word of four letters or more has lost one."""
    random, right, wrong = np.random.default_rng(0), [], []
    for words in (line.split()[:SCORED_WORDS] for line in lines):
        if places := [place for place, word in enumerate(words) if len(word) >= 4]:
            word = words[place := random.choice(places)]
            letter = random.integers(len(word))
            right.append(words)
            wrong.append([*words[:place], word[:letter] + word[letter + 1 :], *words[place + 1 :]])
    return 100 * float(np.mean(np.greater(model.predict(right), model.predict(wrong))))
