"""The sentiment models' scores, and the RNTN's trees per second against a batched NumPy version of it."""

import time
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.peers.numpy_rntn import Data, NumpyRNTN
from fastvec.evaluation.sentiment import accuracies
from fastvec.formats.sst import read_sentiment_trees
from fastvec.nn.trainer import Training
from fastvec.tasks.sentiment.classifier import PRESETS, encode, targets_of, untrained_network, vocabulary_of
from fastvec.training.progress import Progress

ACCURACIES = {"Fine, all": "all_fine", "Fine, roots": "root_fine", "Binary, all": "all_binary"}
ACCURACIES |= {"Binary, roots": "root_binary", "Own trees, fine": "own_root_fine"}
ACCURACIES |= {"Own trees, binary": "own_root_binary", "Bracket F1": "own_bracket_f1"}
ANALYSES = {"But, root": "but_root", "But, strict": "but_strict"} | {
    f"Negated {polarity} {kind}": f"negated_{polarity}_{kind}"
    for kind in ("words", "phrases")
    for polarity in ("positive", "negative")
}
NUMPY_BATCHES = (16, 64, 256, 1024)  # its prediction gets the best of these
SPEED_EPOCHS = 3
SST = "sst/{}.txt*"


def sentiment(bench: Bench) -> None:
    """Each sentiment model's accuracy, and its handling of contrast and negation."""
    (train, dev, test), accuracy = bench.data.splits(SST), bench.table("sentiment", "Model")
    analyses, changes = bench.table("sentiment-analyses", "Model"), bench.table("sentiment-changes", "Mean change")
    for name, seed in product(("bayes", "rnn", "mvrnn", "rntn", "lstm", "conv"), bench.seeds):
        brief = {} if name == "bayes" else bench.short()
        model, row = fastvec.Sentiment(model=name, seed=seed, threads=bench.threads, **brief), f"`{name}`"
        seconds = timed(partial(model.fit, train, dev, progress=False))
        scores = {key: score or 0 for key, score in model.evaluate(test).items()}
        accuracy.add(row, {"Training, s": seconds} | {column: scores[key] for column, key in ACCURACIES.items()})
        cases = {column: f"{scores.get(f'{key}_cases', scores['but_cases']):,}" for column, key in ANALYSES.items()}
        analyses.add("Cases", cases)
        analyses.add(row, {column: scores[key] for column, key in ANALYSES.items()})
        changes.add(row, {column: scores[f"{key}_change"] for column, key in ANALYSES.items() if "negated" in key})


def rntn(bench: Bench) -> None:
    """The RNTN against a batched NumPy version of it.

    Both sides start from the same weights and from encoded trees, and take turns.
    """
    train, dev = map(read_sentiment_trees, bench.data.splits(SST)[:2])
    preset = replace(PRESETS["rntn"], config=replace(PRESETS["rntn"].config, epochs=SPEED_EPOCHS))
    table = bench.table("rntn", "RNTN")
    vocabulary = vocabulary_of(train)
    data, held_out = encode(vocabulary, train), encode(vocabulary, dev)
    targets = targets_of(train)
    peer_data = Data(train, data.words)
    random = np.random.default_rng(1)
    for threads, _ in product(sorted({1, bench.threads}), bench.seeds):
        network = untrained_network(vocabulary, train.words, None, preset, random)
        peer = NumpyRNTN(network)
        training = Training(threads, Progress(False), random)
        with threadpool_limits(threads, "blas"):
            peer_training = timed(partial(peer.train, peer_data, targets.weights, preset.config, random))
            peer_prediction = min(timed(partial(peer.predict, peer_data, size)) for size in NUMPY_BATCHES)
            peer_found = peer.predict(Data(dev, held_out.words), 64)
        time.sleep(0.5)  # BLAS threads spin for a while after their last job
        own_training = timed(partial(network.train, "", data, targets, preset.config, None, training))
        own_prediction = timed(partial(network.predict, data, threads))
        sides = {
            "NumPy": (peer_training, peer_prediction, peer_found),
            "fastvec": (own_training, own_prediction, network.predict(held_out, threads)[0]),
        }
        for name, (learning, predicting, found) in sides.items():
            rates = {"Training, trees/s": SPEED_EPOCHS * len(train.trees) / learning}
            rates |= {"Prediction, trees/s": len(train.trees) / predicting}
            ratios = {
                "Training, × NumPy": peer_training / learning,
                "Prediction, × NumPy": peer_prediction / predicting,
            }
            score = {"Fine, all, on dev": accuracies(dev.labels, found)[0]}
            table.add(f"{name}, {threads} thread{'s' * (threads > 1)}", rates | ratios | score)
