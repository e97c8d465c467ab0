"""UDPipe 1's tagger and parser. The comparison starts from gold words, so it needs no tokeniser."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ufal import udpipe

from fastvec import InputError
from fastvec.formats.conllu import read_conllu_files
from fastvec.io.write import atomic_output


def train(train: Path, dev: Path, output: Path, quick: bool) -> None:
    """At its defaults, which takes long."""
    error, options = udpipe.ProcessingError(), "iterations=1" if quick else udpipe.Trainer.DEFAULT
    parts = udpipe.Trainer.NONE, options, options
    model = udpipe.Trainer.train("morphodita_parsito", _sentences(train), _sentences(dev), *parts, error)
    if error.occurred():
        raise InputError(f"UDPipe: {error.message}")
    with atomic_output(output) as file:
        file.write(model)


def annotator(path: Path) -> Callable[[str], str]:
    model, default = udpipe.Model.load(str(path)), udpipe.Pipeline.DEFAULT
    if model is None:
        raise InputError(f"{path} is not a UDPipe model")
    return lambda text: udpipe.Pipeline(model, "conllu", default, default, "conllu").process(text)


def _sentences(path: Path) -> Any:
    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText("".join(map(str, read_conllu_files(path))))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    return sentences
