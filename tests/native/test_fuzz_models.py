"""Seeded mutations of the stored models whose arrays reach C. Each must predict or raise a FastvecError, and under
`make sanitize` touch no stray byte. The files stay valid safetensors, so that the damage gets past the header.

FASTVEC_FUZZ_CASES makes a run longer, and FASTVEC_FUZZ_SEED makes it another.
"""

import copy
import json
import random
from collections import Counter

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import fastvec
from tests.conftest import STORED
from tests.native.conftest import FUZZ_CASES, FUZZ_SEED

# Weights near the largest float overflow, and NumPy may say so.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

TEXT = "The cat sees the old dog in Paris.\nZebras don't sing\nOh\n"
INTEGERS = [-(2**63), -(2**31), -2, -1, 0, 1, 2, 3, 17, 65, 255, 2049, 2**16, 2**31 - 1, 2**32 - 1, 2**63 - 1]
FLOATS = [0, -1, 1e-45, 1e19, 3e38, -3e38, np.inf, np.nan]
DETAILS = [None, True, -1, 0, 1, 2, 3, 17, 2049, 2**32, 10**30, 0.5, float("nan"), "", "x", [], [[]], {}]


def predict(model):
    return [str(result) for result in model.predict(TEXT)]


def parse(model):
    return [str(sentence) for beam in (1, 3) for sentence in model.predict(TEXT, beam=beam)]


def relate(model):
    return model.predict([("A man plays", "The dog sees a man"), ("Oh", "Zebras sing")]), model.encode(["A man"])


def parse_phrases(model):
    return predict(model), model.encode(["the old dog"])


def infer(model):
    """Each stored model knows one word of these entities."""
    triples = [("apple_lute", relation, "pear_oak") for relation in model.relations]
    return model.predict(triples), [model.rank(head, relation) for head, relation, _ in triples]


def infer_and_rank(model):
    return infer(model), model.evaluate([("m0", relation, "novel") for relation in model.relations])


def continue_text(model):
    line = " ".join([*model.vectors.keys[-3:], "zebra"])
    return model.predict([line]), model.next_words(line)


USES = {
    "parser-v1": parse,
    "parser-v3": parse,
    "parser-fine-tags-v3": parse,
    "sentiment-v1": predict,
    "sentiment-v3": predict,
    "relatedness-v1": relate,
    "relatedness-v3": relate,
    "constituency-v2": parse_phrases,
    "ner-v2": predict,
    "ner-v3": predict,
    "kb-v2": infer,
    "kb-v3": infer,
    "kb-facts-v3": infer_and_rank,
    "lm-v2": continue_text,
    "lm-v3": continue_text,
}


def change_numbers(arrays, details, draw):
    """Integers are chosen more often, because they index the other arrays."""
    names = [name for name, array in arrays.items() if array.size]
    weights = [4 if arrays[name].dtype.kind != "f" and not name.endswith(("_bytes", "_ends")) else 1 for name in names]
    (name,) = draw.choices(names, weights)
    array = arrays[name] = arrays[name].copy()
    at = draw.randrange(array.size)
    nearby = [array.flat[at].item() + 1, array.flat[at].item() - 1, array.flat[draw.randrange(array.size)].item()]
    value = draw.choice(FLOATS if array.dtype.kind == "f" else draw.choice([INTEGERS, nearby]))
    count = draw.choice([1, 1, 1, array.size])
    array.flat[at : at + count] = np.array(value).astype(array.dtype)
    return f"{name}[{at}:{at + count}] = {value}"


def change_shape(arrays, details, draw):
    name = draw.choice(list(arrays))
    array = arrays.pop(name)
    forms = {"removed": None, "flat": array.ravel(), "transposed": array.T, "scalar": np.zeros((), array.dtype)}
    forms |= {dtype: array.astype(dtype) for dtype in ("f2", "f8", "i4", "u1")}
    if (form := draw.choice(list(forms))) != "removed":
        arrays[name] = forms[form]
    return f"{name} {form}"


def change_size(arrays, details, draw):
    """Resizes one axis of an array, or every axis of that size in its part, so that its arrays still agree."""
    name = draw.choice([name for name, array in arrays.items() if array.ndim])
    old = draw.choice(arrays[name].shape)
    new = draw.choice([0, 1, max(old - 1, 0), old + 1, 2 * old, old + 16])
    start = draw.choice([name, name.split(".")[0], ""])
    for other, array in arrays.items():
        if other.startswith(start):
            arrays[other] = np.resize(array, [new if size == old else size for size in array.shape])
    return f"size {old} is {new} in {start}*"


def places_in(node):
    """Every (container, key) in the details, with few from each list so that long ones do not crowd out the rest."""
    keys = node if isinstance(node, dict) else sorted({0, len(node) // 2, len(node) - 1}) if node else []
    for key in keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


def change_detail(arrays, details, draw):
    places = [(node, key) for node, key in places_in(details) if key != "kind"]
    node, key = draw.choice(places)
    old = node[key]
    alike = [other[at] for other, at in places if type(other[at]) is type(old)]
    values = draw.choice([DETAILS, alike, [old[1:], old * 2, old[::-1]] if isinstance(old, list | str) else DETAILS])
    if draw.random() < 0.1:
        del node[key]
        return f"{key} removed"
    node[key] = copy.deepcopy(draw.choice(values))
    return f"{key} = {node[key]!r:.80}"


def mutants(name, path):
    """Writes each mutant to the path, and yields what was changed."""
    with safe_open(STORED / f"{name}.safetensors", "numpy") as file:
        good = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        header = file.metadata()["fastvec"]
    draw = random.Random(FUZZ_SEED)
    for _ in range(FUZZ_CASES):
        arrays, details = dict(good), json.loads(header)
        changes = [change_numbers, change_shape, change_size, change_detail]
        chosen = draw.choices(changes, [4, 1, 2, 3], k=draw.choice([1, 1, 1, 2]))
        done = [change(arrays, details, draw) for change in chosen]
        save_file({key: array.copy() for key, array in arrays.items()}, path, {"fastvec": json.dumps(details)})
        yield done


@pytest.mark.parametrize("name", USES)
def test_a_damaged_model_predicts_or_is_refused(tmp_path, name):
    path = tmp_path / "damaged.safetensors"
    outcomes = Counter()
    for changes in mutants(name, path):
        print(changes)  # after a crash, the last line of `pytest -s` names the cause
        try:
            USES[name](fastvec.load(path))
            outcomes["predicted"] += 1
        except fastvec.FastvecError:
            outcomes["refused"] += 1
    assert min(outcomes["predicted"], outcomes["refused"]) > FUZZ_CASES // 10
