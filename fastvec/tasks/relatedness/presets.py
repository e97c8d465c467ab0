"""The sizes and training settings of the relatedness models, chosen on held-out parts of SICK."""

from dataclasses import replace

from fastvec.nn.trainer import TrainConfig
from fastvec.nn.tree_learning import TreePreset

SIMILARITY_UNITS = 50
_PAIRS = TrainConfig(epochs=15, patience=5, batch=25, rate=0.1, l2=3e-4, clip=5)
_MEANS = replace(_PAIRS, epochs=100, patience=20, rate=0.2, l2=1e-4)
RELATEDNESS = {
    "lstm": TreePreset("child-sum-lstm", 150, 512, _PAIRS, pretrained_deviation=0.6),
    "mean": TreePreset("mean", 0, 0, _MEANS, pretrained_deviation=1),  # it has its vectors' dimension
}
