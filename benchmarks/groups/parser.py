"""The dependency parser: scores on test sets, and words per second on one thread against UDPipe 1."""

import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import fastvec
from benchmarks.bench import Bench, timed
from fastvec.evaluation.attachment import attachment_scores
from fastvec.formats.conllu import read_conllu, read_conllu_files, sentence_of

SCORES = {"UPOS": "upos", "XPOS": "xpos", "Features": "ufeats", "Lemmas": "lemmas", "UAS": "uas", "LAS": "las"}
LANGUAGES = {"English": "en", "French": "fr", "Hungarian": "hu", "Turkish": "tr"}


def parser(bench: Bench) -> None:
    """The dependency parser's scores, on English, French, Hungarian and Turkish."""
    table, raw_table = bench.table("parser", "Gold words", digits=2), bench.table("parser-raw", "Raw text", digits=2)
    others = [name for name, code in LANGUAGES.items() if code != "en" and any(bench.data.source.glob(f"ud/{code}_*"))]
    for language, model in [("English", "improved"), ("English", "2014"), *((name, "improved") for name in others)]:
        name, test = language + ", `2014`" * (model == "2014"), _treebank(bench, language)[2]
        has_xpos = any(tag != "_" for sentence in read_conllu_files(test) for tag in sentence.xpos)
        # The published schedule is many times as long.
        for seed in bench.seeds[:1] if model == "2014" else bench.seeds:
            trained, seconds = _train(bench, language, model, seed)
            own, tagged, raw = (trained.evaluate(test, **way) for way in ({}, {"keep_tags": True}, {"raw": True}))
            scores = {heading: own[key] for heading, key in SCORES.items() if has_xpos or key != "xpos"}
            table.add(name, {"Training, s": seconds} | scores | {"LAS, gold tags": tagged["las"]})
            raw_table.add(name, {"Words F1": raw["words"], "Sentences F1": raw["sentences"], "LAS": raw["las"]})


def udpipe(bench: Bench) -> None:
    """Tagging, lemmatizing and parsing French against UDPipe 1, which is first trained.

    From CoNLL-U text with words alone to CoNLL-U text, with the models loaded.
    """
    table, (train, dev, test) = bench.table("udpipe", "One thread", "Words/s", 2), _treebank(bench, "French")
    annotators = {}
    if bench.has("UDPipe", table):
        from benchmarks.peers import udpipe as peer

        if not (path := bench.models / "French.udpipe").exists():
            peer.train(train, dev, path, bench.quick)
        annotators["UDPipe"] = peer.annotator(path)
    path = trained_parser(bench, "French")
    annotators |= {"fastvec": _annotator(path, 1), "fastvec, `--beam 4`": _annotator(path, 4)}
    gold = [fastvec.Sentence(sentence.rows) for sentence in read_conllu_files(test)]
    text = "".join(str(sentence_of(sentence.words)) for sentence in gold)
    # A run takes a fraction of a second, so there are more of them, the peer's too.
    for _, (name, annotate) in product(range(3 * bench.repeats), annotators.items()):
        started, output = time.perf_counter(), annotate(text)
        speed = sum(map(len, gold)) / (time.perf_counter() - started)
        scores = attachment_scores(gold, [each for batch in read_conllu(name, [output]) for each in batch])
        table.add(name, {"Words/s": speed} | {column: scores[key] for column, key in SCORES.items() if key != "xpos"})


def trained_parser(bench: Bench, language: str = "English") -> Path:
    """Trained once for all groups."""
    if not (path := _path(bench, language, "improved")).exists():
        _train(bench, language, "improved", 1)
    return path


def _path(bench: Bench, language: str, model: str) -> Path:
    return bench.models / f"{language}-{model}.safetensors"


def _treebank(bench: Bench, language: str) -> list[Path]:
    return bench.data.splits(f"ud/{LANGUAGES[language]}_*-{{}}.conllu*", end=b"\n\n")


def _train(bench: Bench, language: str, model: str, seed: int) -> tuple[fastvec.Parser, float]:
    brief = {"epochs": 1, "folds": 0} if bench.quick else {}
    trained = fastvec.Parser(model=model, threads=bench.threads, seed=seed, **brief)
    seconds = timed(partial(trained.fit, *_treebank(bench, language)[:2], progress=False))
    if seed == 1:
        trained.save(_path(bench, language, model))
    return trained, seconds


def _annotator(path: Path, beam: int) -> Callable[[str], str]:
    """Each call starts from a model that has met no word yet, so that no cache flatters a repeated text."""
    loaded = fastvec.load(path)
    loaded.threads = 1

    def annotate(text: str) -> str:
        for stage in filter(None, (loaded._fitted, loaded._fitted.lemmatizer)):
            stage.lexicon._cache.clear()
        return "".join(map(str, loaded.predict(text, beam=beam)))

    annotate("Builds its tables.")
    return annotate
