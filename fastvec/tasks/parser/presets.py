"""The features, sizes and training settings of each stage, chosen on the dev sets of English EWT and French Sequoia."""

from dataclasses import replace

from fastvec.nn.feedforward import Architecture
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.parser.stage import StagePreset, features
from fastvec.tasks.parser.tagger import FINE_TAG, SECOND_TAG

_AFFIXES = "suffix1 suffix2 suffix3 suffix4 prefix1 prefix2 prefix3 prefix4"
_DIMS = {"word": 64, "shape": 16, "answer": 16, "space": 16} | dict.fromkeys(_AFFIXES.split(), 32)
_TAG_DIMS = _DIMS | {"tag": 32, SECOND_TAG: 16, FINE_TAG: 32}
_CONFIG = TrainConfig(epochs=10, patience=4, batch=256, rate=0.05, word_dropout=1)

TOKEN_SEGMENTER = StagePreset(
    features("-7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6", "word") + features("-4 -3 -2 -1 0 1 2 3 4", "kind"),
    Architecture({"word": 32, "kind": 16}, (128,)),
    replace(_CONFIG, dropout=0.1),
)

SENTENCE_SEGMENTER = StagePreset(
    features("-3 -2 -1 0 1 2 3", "word shape space") + features("-1 0 1 2", "suffix2") + features("-5 -4 4", "shape"),
    Architecture(_DIMS | {"word": 32}, (128,)),
    replace(_CONFIG, epochs=8, dropout=0.3, input_dropout=0.2, word_dropout=2),
)

TAGGER = StagePreset(
    [
        *features("0", f"word shape vector {_AFFIXES}"),
        *features("-1 1 2", "word shape vector suffix2 suffix3"),
        *features("-2 3", "word shape"),
        *features("-1 -2 -3", "answer"),
    ],
    Architecture(_DIMS, (192,)),
    replace(_CONFIG, epochs=8, batch=64, dropout=0.3, input_dropout=0.3, epsilon=1e-4),
)

MORPHOLOGY = StagePreset(
    [
        *features("0", f"word shape vector {_AFFIXES} tag {SECOND_TAG} {FINE_TAG} label"),
        *features("-1 1", "word tag suffix2 label"),
        *features("-2 2", "word tag"),
        *features("head", "word tag suffix3 label"),
        *features("subject", "word tag suffix1 suffix2 label"),
        *features("left1 left2 nearest", "word label"),
        *features("right1 grandparent", "tag label"),
    ],
    Architecture(_TAG_DIMS | {"word": 48, "label": 16}, (192,)),
    replace(_CONFIG, epochs=6, batch=128, dropout=0.3, input_dropout=0.3, epsilon=1e-4),
)

LEMMATIZER = StagePreset(
    features("0", f"shape {_AFFIXES} suffix5 suffix6 upos xpos feats"),
    Architecture(_DIMS | dict.fromkeys(("suffix5", "suffix6", "upos", "xpos", "feats"), 32), (128,)),
    replace(_CONFIG, batch=32, dropout=0.3, input_dropout=0.2, epsilon=1e-4, word_dropout=2),
)

_CHILDREN = (
    "s0.left1 s0.left2 s0.right1 s0.right2 s0.left1.left1 s0.right1.right1 "
    "s1.left1 s1.left2 s1.right1 s1.right2 s1.left1.left1 s1.right1.right1"
)

PARSERS = {
    "improved": StagePreset(
        [
            *features("s0 s1 b0 b1", f"word tag {SECOND_TAG} {FINE_TAG} suffix3 shape vector"),
            *features("s0 s1 b0", "suffix2 prefix3"),
            *features("s2 b2", f"word tag {SECOND_TAG} shape"),
            *features("b3 s0.first s0.last b0.first", "word tag"),
            *features("s3 b4 b5 s1.first s1.last", "tag"),
            *features("s0.left1 s0.left2 s0.right1 s1.left1 s1.right1 b0.left1 b0.left2", "word tag label"),
            *features("s0.right2 s1.left2 s1.right2 s0.right1.right1 s0.right1.left1 s2.left1 s2.right1", "label"),
            *features("s0 s1", "distance"),
            *features("s0 b0", "lefts"),
        ],
        Architecture(_TAG_DIMS | {"label": 32, "distance": 16, "lefts": 16}, (320,)),
        replace(_CONFIG, epochs=12, dropout=0.2, input_dropout=0.2, epsilon=1e-4),
    ),
    # As published. 500 epochs of English EWT are about its 20,000 batches.
    "2014": StagePreset(
        features(f"s0 s1 s2 b0 b1 b2 {_CHILDREN}", "form tag") + features(_CHILDREN, "label"),
        Architecture(dict.fromkeys(("form", "tag", "label"), 50), (200,), "cube", bound=0.01),
        TrainConfig(
            epochs=500, patience=100, batch=10_000, rate=0.01, dropout=0.5, l2=1e-8, averaged=False, word_dropout=0.25
        ),
        hybrid=False,
    ),
}
