"""Each weighting of sentence vectors, by how well the cosine of a pair follows its relatedness score."""

import argparse
from pathlib import Path

import numpy as np

import fastvec
from benchmarks.measure import print_rows
from fastvec.corpus.pairs import load_pairs, sentences_of
from fastvec.evaluation.words import pearson, spearman
from fastvec.vectors.composition import WEIGHTINGS
from fastvec.vectors.search import unit_rows


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("train", type=Path, help="scored pairs; only the learned weights see the scores")
    options.add_argument("test", type=Path, help="scored pairs")
    options.add_argument("parser", type=Path, help="a model from `fastvec parser train`, for its tagger")
    options.add_argument("vectors", type=Path)
    arguments = options.parse_args()
    train, test = (load_pairs(path, scored=True) for path in (arguments.train, arguments.test))
    vectors, tagger, rows = fastvec.Vectors.load(arguments.vectors), fastvec.load(arguments.parser), []
    for weighting in WEIGHTINGS:
        model = fastvec.SentenceVectors(vectors, weighting=weighting, tagger=tagger, pairs=train)
        units = unit_rows(model.fit(sentences_of(train)).transform(sentences_of(test)))
        cosines, scores = (units[::2] * units[1::2]).sum(axis=1), np.array([pair.score for pair in test])
        rows.append([weighting, *(f"{measure(cosines, scores) or 0:.3f}" for measure in (pearson, spearman))])
    print_rows(["Weighting", "Pearson", "Spearman"], rows)


if __name__ == "__main__":
    main()
