"""The dependency parser: scores on test sets, and words per second on one thread against UDPipe 1."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fastvec
from benchmarks.bench import Bench, timed
from fastvec.evaluation.attachment import attachment_scores
from fastvec.formats.conllu import read_conllu, read_conllu_files, sentence_of

SCORES = ("upos", "uas", "las")
TREEBANKS = {"English": "ud/en_*-{}.conllu*", "French": "ud/fr_*-{}.conllu*"}


def parser(bench: Bench) -> None:
    """The dependency parser's scores, on English and French."""
    table = bench.table("parser", "Model", digits=2)
    for language, model in (("English", "improved"), ("English", "2014"), ("French", "improved")):
        for seed in bench.seeds:
            test, (trained, seconds) = _treebank(bench, language)[2], _train(bench, language, model, seed)
            own, tagged, raw = (trained.evaluate(test, **way) for way in ({}, {"keep_tags": True}, {"raw": True}))
            cells = {"Training, s": seconds} | {key.upper(): own[key] for key in SCORES}
            cells |= {"LAS, gold tags": tagged["las"], "LAS, raw text": raw["las"]}
            table.add(f"{language}, `{model}`", cells | {"Words F1": raw["words"], "Sentences F1": raw["sentences"]})


def udpipe(bench: Bench) -> None:
    """Tagging and parsing against UDPipe 1, which is first trained.

    From CoNLL-U text with words alone to CoNLL-U text, with the models loaded.
    """
    table, (train, dev, test) = bench.table("udpipe", "One thread", "Words/s", 2), _treebank(bench, "English")
    annotators = {}
    if bench.has("UDPipe", table):
        from benchmarks.peers import udpipe as peer

        if not (path := bench.models / "English.udpipe").exists():
            peer.train(train, dev, path, bench.quick)
        annotators["UDPipe"] = peer.annotator(path)
    paths = {model: english_parser(bench, model) for model in ("improved", "2014")}
    annotators |= {f"`{model}`": _annotator(path, 1) for model, path in paths.items()}
    annotators["`improved`, `--beam 4`"] = _annotator(paths["improved"], 4)
    gold = [fastvec.Sentence(sentence.rows) for sentence in read_conllu_files(test)]
    text = "".join(str(sentence_of(sentence.words)) for sentence in gold)
    for seed in bench.seeds:
        for name, annotate in annotators.items():
            if not bench.takes_turn(name, seed, table):
                continue
            started, output = time.perf_counter(), annotate(text)
            speed = sum(map(len, gold)) / (time.perf_counter() - started)
            scores = attachment_scores(gold, [each for batch in read_conllu(name, [output]) for each in batch])
            table.add(name, {"Words/s": speed} | {key.upper(): scores[key] for key in SCORES})
        for model, path in paths.items():
            bench.table("precomputation", "The parser alone").add(f"`{model}`", _precomputation(path, gold))


def english_parser(bench: Bench, model: str = "improved") -> Path:
    """Trained once for all groups."""
    if not (path := _path(bench, "English", model)).exists():
        _train(bench, "English", model, 1)
    return path


def _path(bench: Bench, language: str, model: str) -> Path:
    return bench.models / f"{language}-{model}.safetensors"


def _treebank(bench: Bench, language: str) -> list[Path]:
    return bench.data.splits(TREEBANKS[language], end=b"\n\n")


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
        loaded._fitted.lexicon._row_of.cache_clear()
        return "".join(map(str, loaded.predict(text, beam=beam)))

    annotate("Builds its tables.")
    return annotate


def _precomputation(path: Path, sentences: list[fastvec.Sentence]) -> dict[str, float]:
    pipeline = fastvec.load(path)._fitted
    words = pipeline.tagger.tag(pipeline.lexicon.encode([sentence.words for sentence in sentences]))
    stage = pipeline.parser.stage
    speeds = []
    for scorer in (stage.network.scorer(0), stage.network.scorer()):
        stage._scorer = scorer
        speeds.append(len(words.ids) / timed(partial(pipeline.parser.parse, words, 1)))
    return {"Plain product, words/s": speeds[0], "Precomputed, words/s": speeds[1], "Speed": speeds[1] / speeds[0]}
