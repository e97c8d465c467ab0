"""The sizes and schedules of the sentence models, chosen on held-out parts of SST and SICK."""

from dataclasses import replace

from fastvec.nn.feedforward import Architecture
from fastvec.nn.trainer import TrainConfig
from fastvec.nn.tree_learning import TreePreset
from fastvec.tasks.parser.stage import StagePreset, features

# Words must move much faster than the layers: most are met only a few times, and a layer in every node.
_RECURSIVE = TrainConfig(epochs=25, patience=10, batch=16, rate=0.005, input_dropout=0.2, l2=0.02, table_rate=60)
_MATRICES = replace(_RECURSIVE, epochs=12, patience=4, table_rate=15, table_l2=0.003)
_LSTM = TrainConfig(epochs=10, patience=4, batch=25, rate=0.05, dropout=0.5, input_dropout=0.5, l2=1e-4)
_CONV = replace(_LSTM, rate=0.03)

SENTIMENT = {
    "rntn": TreePreset("rntn", 32, 128, _RECURSIVE, word_dropout=2),
    "rnn": TreePreset("rnn", 32, 512, _RECURSIVE, word_dropout=2),
    "mvrnn": TreePreset("mvrnn", 25, 64, _MATRICES, word_dropout=2),
    "conv": TreePreset("conv", 128, 512, _CONV, word_dropout=1),
    "lstm": TreePreset("binary-lstm", 150, 512, _LSTM, word_dropout=1),
}


BINARY_PARSER = StagePreset(
    [
        *features("s0 s1 b0 b1 s0.last s1.last", "word suffix2 suffix3 shape"),
        *features("s2 b2 s0.right1 s1.right1", "word suffix2"),
        *features("s0 s1 s2", "distance"),
        *features("s0 s1", "rights"),
    ],
    Architecture({"word": 32} | dict.fromkeys(("suffix2", "suffix3", "shape", "distance", "rights"), 16), (128,)),
    TrainConfig(epochs=8, patience=8, batch=192, rate=0.05, dropout=0.2, input_dropout=0.2, epsilon=1e-4),
    word_dropout=1,
)
