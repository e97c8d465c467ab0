"""The parser against UDPipe 1 at its defaults: scores on a test set, and words per second on one thread."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fastvec
from benchmarks.measure import describe_machine, print_rows, timed
from fastvec.corpus.conllu import read_conllu, read_treebank
from fastvec.evaluation.attachment import attachment_scores

SCORES = ("upos", "uas", "las")


def udpipe() -> Any:
    try:
        from ufal import udpipe
    except ImportError:
        sys.exit('UDPipe is missing: pip install ".[benchmark]"')
    return udpipe


def train_udpipe(train: Path, dev: Path, output: Path, iterations: int | None) -> None:
    """Its tagger and parser. The comparison starts from gold words, so it needs no tokeniser."""

    def sentences_of(path: Path) -> Any:
        reader, sentences = udpipe().InputFormat.newConlluInputFormat(), udpipe().Sentences()
        reader.setText("".join(map(str, read_treebank(path))))
        while reader.nextSentence(sentence := udpipe().Sentence()):
            sentences.append(sentence)
        return sentences

    trainer, error, started = udpipe().Trainer, udpipe().ProcessingError(), time.perf_counter()
    parts = trainer.NONE, *[f"iterations={iterations}" if iterations else trainer.DEFAULT] * 2
    model = trainer.train("morphodita_parsito", sentences_of(train), sentences_of(dev), *parts, error)
    if error.occurred():
        sys.exit(error.message)
    output.write_bytes(model)
    print(f"UDPipe trained in {time.perf_counter() - started:.0f} s.\n", flush=True)


def udpipe_annotator(path: Path) -> Callable[[str], str]:
    model, default = udpipe().Model.load(str(path)), udpipe().Pipeline.DEFAULT
    if model is None:
        sys.exit(f"{path} is not a UDPipe model")
    return lambda text: udpipe().Pipeline(model, "conllu", default, default, "conllu").process(text)


def annotator(path: Path, beam: int = 1) -> Callable[[str], str]:
    """Each call starts from a model that has met no word yet, so that no cache flatters a repeated text."""
    parser = fastvec.load(path)
    parser.threads = 1

    def annotate(text: str) -> str:
        parser._fitted.lexicon._row_of.cache_clear()
        return "".join(map(str, parser.predict(text, beam=beam)))

    return annotate


def compare_speeds(annotators: dict[str, Callable[[str], str]], test: Path, repeats: int) -> None:
    """From CoNLL-U text with words alone to CoNLL-U text, with the models loaded. The runs take turns."""
    gold = read_treebank(test)
    text = "".join(str(fastvec.Sentence._of_words(sentence.words)) for sentence in gold)
    speeds: dict[str, list[float]] = {name: [] for name in annotators}
    outputs = {}
    for _ in range(repeats):
        for name, annotate in annotators.items():
            started = time.perf_counter()
            outputs[name] = annotate(text)
            speeds[name].append(sum(map(len, gold)) / (time.perf_counter() - started))
    plain_gold = [fastvec.Sentence(sentence.rows) for sentence in gold]
    rows, peer = [], statistics.median(next(iter(speeds.values())))
    for name, found in speeds.items():
        scores = attachment_scores(plain_gold, [each for batch in read_conllu(name, [outputs[name]]) for each in batch])
        speed = f"{statistics.median(found):,.0f} ({min(found):,.0f} to {max(found):,.0f})"
        rows.append([name, speed, f"{statistics.median(found) / peer:.1f}x", *(f"{scores[key]:.2f}" for key in SCORES)])
    print_rows(["One thread", "Words/s", "Speed", *map(str.upper, SCORES)], rows)


def precomputation_gain(name: str, path: Path, test: Path, repeats: int) -> list[str]:
    """Of the parser alone, on tagged words."""
    pipeline = fastvec.load(path)._fitted
    words = pipeline.tagger.tag(pipeline.lexicon.encode([sentence.words for sentence in read_treebank(test)]))
    stage, speeds = pipeline.attacher.stage, []
    for scorer in (stage.network.scorer(0), stage.network.scorer()):
        stage._scorer = scorer
        times = [timed(partial(pipeline.attacher.parse, words, 1)) for _ in range(repeats)]
        speeds.append(len(words.ids) / statistics.median(times))
    return [name, *(f"{speed:,.0f}" for speed in speeds), f"{speeds[1] / speeds[0]:.1f}x"]


def train_and_score(model: str, output: Path, arguments: argparse.Namespace) -> list[str]:
    if Path(model).is_file():
        parser, seconds = fastvec.load(model), ""
    else:
        parser = fastvec.Parser(model=model, threads=arguments.threads, epochs=arguments.epochs)
        seconds = f"{timed(partial(parser.fit, arguments.train, arguments.dev, vectors=arguments.vectors)):.0f}"
    parser.save(output)
    own, tagged, raw = (parser.evaluate(arguments.test, **way) for way in ({}, {"keep_tags": True}, {"raw": True}))
    scores = [*(own[key] for key in SCORES), tagged["las"], raw["las"], raw["words"], raw["sentences"]]
    return [output.stem, seconds, *(f"{score:.2f}" for score in scores)]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    for name in ("train", "dev", "test"):
        options.add_argument(name, type=Path, help="a CoNLL-U file")
    options.add_argument("--udpipe", type=Path, help="its model; if the file is absent, it is trained, which is slow")
    options.add_argument("--udpipe-iterations", type=int, help="to train it sooner, at a cost in its scores")
    options.add_argument(
        "--models", nargs="+", default=["improved", "2014"], help="fastvec's: names to train, or files"
    )
    options.add_argument("--vectors", type=Path, help="pretrained vectors for fastvec")
    options.add_argument("--epochs", type=int, help="for fastvec's parser")
    options.add_argument("--threads", type=int, default=2, help="for fastvec's training")
    options.add_argument("--repeats", type=int, default=5, help="of each timing")
    arguments = options.parse_args()
    describe_machine()
    annotators, rows, gains = {}, [], []
    if arguments.udpipe:
        if not arguments.udpipe.exists():
            train_udpipe(arguments.train, arguments.dev, arguments.udpipe, arguments.udpipe_iterations)
        annotators[f"UDPipe {version('ufal.udpipe')}"] = udpipe_annotator(arguments.udpipe)
    with TemporaryDirectory(prefix="fastvec-benchmark-") as folder:
        for model in arguments.models:
            path = Path(folder, f"{Path(model).stem}.safetensors")
            rows.append(train_and_score(model, path, arguments))
            gains.append(precomputation_gain(path.stem, path, arguments.test, arguments.repeats))
            annotators |= {path.stem: annotator(path), f"{path.stem}, beam 4": annotator(path, beam=4)}
    from_text = ["LAS, raw text", "Words F1", "Sentences F1"]
    print_rows(["Model", "Training, s", *map(str.upper, SCORES), "LAS, gold tags", *from_text], rows)
    compare_speeds(annotators, arguments.test, arguments.repeats)
    print_rows(["Parser alone", "Plain product, words/s", "Precomputed, words/s", "Gain"], gains)


if __name__ == "__main__":
    main()
