"""Toy files with the names that the examples of the manual and of the docstrings use."""

import json
import shutil
import zipfile

import fsspec
import numpy as np
import pytest
import scipy.sparse

import fastvec
from tests.conftest import STORED
from tests.data import names, phrases, reviews, treebank
from tests.data.facts import facts
from tests.data.pairs import scored_pairs

WORDS = """paris rome france italy japan tokyo king woman man queen cat dog red green cheese guitar oxygen football
horse algebra wheat emperor ice steam solid gas water fashion the house is small capital of a oak""".split()  # noqa: SIM905
WORDS += [f"w{number}" for number in range(500)]
TUTORIAL_WORDS = ["matrix", "socket", "thread", "gaussian", "file", "integer", "row", "rows", "column"]
LINES = "The cat sees the dog.\nA man plays the guitar.\n"
PAIRS = "".join("\t".join(map(str, pair)) + "\n" for pair in scored_pairs(20, 0))
COLUMNS = {"conllu": treebank.conllu(20, 0), "ptb": phrases.trees(20, 0), "conll": names.columns(20, 0)}

MODELS = {"en": "parser-v1", "sst": "sentiment-v1", "sick": "relatedness-v1", "cvg": "constituency-v2"}
MODELS |= {"ner": "ner-v2", "lm": "lm-v2", "kb": "kb-v2"}


def corpus_text(more_words=()):
    random, topics = np.random.default_rng(0), np.array_split([*WORDS, *more_words], 40)
    lines = [" ".join(random.choice(topics[number % 40], 12)) for number in range(500)]
    return "\n".join([*lines, *["new york"] * 30, ""])


def files_for(page):
    text = corpus_text()
    if page == "README":  # It plots the vectors that it trains, so each of its words must reach min-count.
        text += f"{' '.join(WORDS)}\n" * 5
    files = dict.fromkeys(
        ["corpus.txt", "book.txt", "news.txt", "notes.txt", "new.txt", "text8", "texts/a/b.txt"], text
    )
    files |= {"corpus.txt.gz": text, "crawl/0.jsonl.zst": json.dumps({"text": text}), "glove.6B.300d.txt.gz": "a 1 2\n"}
    files |= dict.fromkeys(["sentences.txt", "phrases.txt", "candidates.txt", "starts.txt", "reviews.txt"], LINES)
    files |= dict.fromkeys(["train.tsv", "test.tsv"], "".join(f"{word}\t{word}\n" for word in WORDS))
    files["reviews.csv"] = "stars,review\n" + "".join(f"5,{line}\n" for line in text.splitlines())
    opinions = [("positive", "a good film"), ("positive", "good acting"), ("negative", "a dull film")] * 5
    files["labelled.csv"] = "label,text\n" + "".join(f"{label},{line}\n" for label, line in opinions)
    files["labelled.txt"] = "".join(f"__label__{label} {line}\n" for label, line in opinions)
    events = (f"{k % 40},{k % 4 * 10 + k * k % 9 + 1},4,{10**9 + 60 * k}\n" for k in range(600))
    files["ratings.csv"] = "userId,movieId,rating,timestamp\n" + "".join(events)
    files["nbest.txt"] = (
        "0 ||| the small is house ||| TM0= -2.9 ||| -4\n0 ||| the house is small ||| TM0= -3 ||| -4.1\n"
    )
    files["baskets.csv"] = "whole milk,rye bread,tea\n" * 20
    files["edges.txt"] = "".join(f"{node} {(node + step) % 20}\n" for node in range(20) for step in (2, 4))
    files["labels.txt"] = "".join(f"{node} {node % 2}\n" for node in range(20))
    files |= {"words.txt": "paris\nrome\n", "keep.txt": "paris\n", "pairs.txt": PAIRS, "scored.tsv": PAIRS}
    files |= {
        "questions-words.txt": ": all\nman king woman queen\n",
        "wordsim353.tsv": "cat dog 9\ncat gas 1\nice a 2\n",
    }
    files |= {f"{part}.{suffix}": each for part in ("train", "dev", "test") for suffix, each in COLUMNS.items()}
    files["annotated.jsonl"] = "".join(
        json.dumps({"text": text, "label": spans}) + "\n" for text, spans in names.texts(20, 0)
    )
    own = {"sentiment": reviews.trees(20, 0), "relatedness": PAIRS, "knowledge": facts(40, 0, True)}
    files |= dict.fromkeys(["train.txt", "dev.txt", "trial.txt", "test.txt"], own.get(page, text))
    files |= {"reviews.sst": own["sentiment"], "facts.tsv": facts(40, 0), "labelled.tsv": own["knowledge"]}
    if page == "data":
        files |= {"text8.zip": text, "cc.fr.300.vec.gz": "2 2\nparis 1 2\nrome 2 1\n"}
    if page == "knowledge":
        files["train.txt"] = facts(40, 0) + "__oak_1\t_type_of\t__tree_1\n"
    return files


def furnish(page):
    """Writes the files into the current folder, and returns the variables that the examples take for granted."""
    for name, content in files_for(page).items():
        with fsspec.open(name, "wt", compression="infer") as file:
            file.write(content)
    if page == "data":
        with zipfile.ZipFile("glove.6B.zip", "w") as archive:
            for dim in (50, 100):
                archive.writestr(f"glove.6B.{dim}d.txt", "a 1 2\n")
    random = np.random.default_rng(0)
    vectors, wide = (fastvec.Vectors(WORDS, random.normal(size=(len(WORDS), dim))) for dim in (8, 300))
    for name in ("vectors.bin", "en.bin", "de.bin"):
        vectors.save(name)
    wide.save("general.bin")
    for name, kind in MODELS.items():
        shutil.copy(STORED / f"{kind}.safetensors", f"{name}.safetensors")
    fastvec.Word2Vec(dim=8).fit("corpus.txt", progress=False).save("model.safetensors")
    fastvec.Classifier(buckets=999).fit("labelled.csv", progress=False).save("classifier.safetensors")
    walks = random.integers(20, size=(200, 10))
    variables = {"fastvec": fastvec, "np": np, "vectors": vectors, "english": vectors, "german": vectors}
    variables |= {"walks": walks, "padded": walks, "values": walks.ravel(), "offsets": range(0, walks.size, 10)}
    variables |= {"my_square_sparse_matrix": scipy.sparse.csr_array(walks[:10] + 1.0), "my_words": WORDS[:10]}
    if page in ("corpora", "scikit-learn"):
        variables["reviews"] = pytest.importorskip("pandas").read_csv("reviews.csv")
        variables["reviews"].loc[::2, "stars"] = 1
    return variables | {"sentences": LINES.splitlines(), "labels": [0, 1]}
