"""The child-sum Tree-LSTM against mean word vectors under the same head, on sentence pairs."""

import argparse
import statistics
from functools import partial
from pathlib import Path

import fastvec
from benchmarks.measure import describe_machine, print_rows, timed

SCORES = {"Pearson": "pearson", "Spearman": "spearman", "MSE": "mse"}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    for name in ("train", "dev", "test"):
        options.add_argument(name, type=Path, help="a file of scored pairs")
    options.add_argument("parser", type=Path, help="a model from `fastvec parser train`")
    options.add_argument("vectors", type=Path, nargs="+", help="each file of word vectors gets its own rows")
    options.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="scores are means over these")
    options.add_argument("--threads", type=int, default=2, help="for training")
    arguments = options.parse_args()
    describe_machine()
    parser, rows = fastvec.load(arguments.parser), []
    for vectors in map(fastvec.Vectors.load, arguments.vectors):
        for name in ("mean", "lstm"):
            runs = []
            for seed in arguments.seeds:
                model = fastvec.Relatedness(model=name, seed=seed, threads=arguments.threads)
                fit = partial(model.fit, arguments.train, arguments.dev, vectors=vectors, parser=parser, progress=False)
                runs.append({"seconds": timed(fit)} | model.evaluate(arguments.test))
            means = {key: statistics.mean(run[key] or 0 for run in runs) for key in runs[0]}
            scores = (f"{means[key]:.3f}" for key in SCORES.values())
            rows.append([name, str(vectors.dim), f"{means['seconds']:.1f}", *scores])
    print_rows(["Model", "Vectors' dim", "Training, s", *SCORES], rows)


if __name__ == "__main__":
    main()
