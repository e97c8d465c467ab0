import json
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

import fastvec
from fastvec import InputError, Vectors, Walks, Word2Vec

EDGES = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 3), (3, 4), (4, 0), (1, 4), (1, 0), (2, 4)]


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (2, 0.5), (0.001, 1), (1000, 1000)])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_steps_have_the_exact_frequencies(p, q, directed, weighted):
    weights = np.zeros((5, 5))
    weights[*np.transpose(EDGES)] = np.arange(1, 11) if weighted else 1
    graph = [(*edge, weights[edge]) for edge in EDGES] if weighted else EDGES * 2
    weights = weights if directed else np.maximum(weights, weights.T)
    walks = Walks(np.array(graph), walks=1, walk_length=3, p=p, q=q, directed=directed)
    steps = walks._walker.walk(np.arange(5).repeat(20_000), 3, 1)[0].reshape(-1, 3)
    found = np.bincount(steps @ [25, 5, 1], minlength=125).reshape(5, 5, 5) / 20_000
    second = weights * np.where(np.eye(5), 1 / p, np.where(weights, 1, 1 / q))[:, None]
    exact = (weights / weights.sum(axis=1, keepdims=True))[..., None] * second / second.sum(axis=2, keepdims=True)
    assert (np.abs(found - exact) <= 4.5 * np.sqrt(exact / 20_000) + 1e-4 * (exact > 0)).all()


def pairs_of(graph, **options):
    return {tuple(walk) for walk in Walks(graph, walks=200, walk_length=2, **options)}


LAYOUTS = {
    "spaces": "# a comment\n1 2\n1  3\n\n3 4\n",
    "excel.csv": "\ufeffWeight;Source;Target;Type\r\n1,5;1;2;x\r\n2;1;3;x\r\n2;3;4;x\r\n0;2;4;x\r\n",
    "unknown header.tsv": "user\tfriend\n1\t2\n1\t3\n3\t4\n",
    "floats.csv": "sep=;\n1.0;2.0\n1.0;3.0\n3.0;4.000e+00\n",
    "adjacency": "1 2 3\n2\n3 4\n4\n",
    "colons": "1: 2 3\n3: 4\n4:\n",
    "weight first.csv": "weight,a,b\n9,1,2\n8,1,3\n9,3,4\n",
    "networkx": "1 2 {}\n1 3 {'weight': 2}\n3 4 {}\n",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_graph(file, name):
    assert pairs_of(file(LAYOUTS[name], name), directed=True) == {(1, 2), (1, 3), (3, 4)}


def test_graphs_in_memory(file):
    assert pairs_of(sparse.coo_array(([2], ([0], [2])), (4, 4))) == {(0, 2)}
    graph = SimpleNamespace(adj={}, is_directed=bool, edges=lambda data, default: [("1", "2", default)])
    assert pairs_of(graph) == {("1", "2"), ("2", "1")}
    assert pairs_of(file("New York,007\n", "e.csv"), directed=True) == {("New York", "007")}
    assert pairs_of(file("1 2 3\n"), directed=True, format="adjacency") == {(1, 2), (1, 3)}


def test_only_a_line_of_names_is_a_header(file):
    edges = [("a", "b"), ("1", "2"), ("2", "3")]
    assert pairs_of(edges, directed=True) == set(edges)
    assert ("hub", "1") in pairs_of(file("hub 1\n1 2\n2 3\n"))
    assert ("a", "b") in pairs_of(file("a b\n1 a\n2 3\n"))
    named = file("protein1 protein2 combined_score\na b 5\nb c 2\n")
    assert pairs_of(named, directed=True) == {("a", "b"), ("b", "c")}


@pytest.mark.parametrize("kind", [list, np.array])
def test_adjacency_lists_in_memory(kind):
    assert pairs_of(kind([[1, 2, 3], [2, 3, 4]]), directed=True, format="adjacency") == {(1, 2), (1, 3), (2, 3), (2, 4)}


def test_an_undirected_multigraph_goes_both_ways_and_counts_an_edge_once():
    edges = [(1, 2), (1, 2), (1, 3)]
    graph = SimpleNamespace(adj={}, is_directed=bool, edges=lambda data, default: [(*each, default) for each in edges])
    assert pairs_of(graph, directed=True) == {(1, 2), (2, 1), (1, 3), (3, 1)}
    assert "weighted" not in str(Walks(graph))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("directed", [False, True])
def test_every_node_of_a_hub_gets_a_vector(directed):
    edges = np.array([(0, leaf) for leaf in range(1, 5000)] + [(5000, 5000)])
    walks = Walks(edges, walks=1, walk_length=4, p=0.5, q=2, directed=directed)
    assert len(Word2Vec(dim=2, epochs=1).fit(walks, progress=False).vectors) == 5001


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# only a comment\n", "holds no edge"),
        ("1 2 1\n2 3 -1\n", "line 2: a weight must be from 0 to 1e299, not -1"),
        ("1 2 1\n2 3 inf\n", "line 2: a weight must be from 0"),
        ("a b c\nb c a\n", "line 1: the weight 'c' is not a number"),
        ("1 2 0\n", "no edge with a weight above 0"),
        ("1 2 1 9\n2 3 1 9\n", "--graph-format edges or adjacency"),
        ("1 2\n1 3\n2 3 7\n", "line 3: expected 2 columns"),
        ("1 2 0.5\n2 3\n3 4 2.5\n", "line 2: expected 3 columns"),
        (",a,b\n0,5,6\n1,6,7\n", "line 1: the first column has no name"),
        ("1,2\n,3\n", "line 2: a node is empty"),
        ("1,2\n2 3\n3,4\n", "line 2: '2 3' holds several numbers"),
        ("1\t2,3\n2\t1\n3\t1,2,4\n", "line 1: '2,3' holds several numbers"),
        ('1,2,5\n3,1,"1,200"\n', "line 2: the weight '1,200' could have a decimal mark or a thousands"),
        ("1;2;0,5\n3;1;1.200\n", "line 2: the weight '1.200' could have"),
        ("%%MatrixMarket matrix\n2 2 1\n1 2 1\n", "Matrix Market"),
    ],
)
def test_a_bad_graph_is_explained(cli, file, content, message):
    assert cli("train", file(content), "--graph", "-o", "v.bin").failed_with(message)


def test_an_edge_index_is_explained():
    with pytest.raises(InputError, match="transpose"):
        Walks(np.transpose(EDGES))


def test_from_edges_to_scores_and_a_picture(cli, file):
    random = np.random.default_rng(0)
    edges = [(node, (node + 3 * random.integers(1, 20) + (k == 0)) % 60) for node in range(60) for k in range(8)]
    graph = file("".join(f"n{a} n{b}\n" for a, b in edges), "edges.txt")
    labels = file("node,label\n" + "".join(f"n{node},_{node % 3}\n" for node in range(61)), "labels.csv")
    assert "read 60 nodes" in cli("train", graph, "--graph", "--q", 2, "--dim", 8, "-o", "m.safetensors").err
    assert cli("train", graph, "--graph", "--continue", "m.safetensors", "-o", "v.bin").status == 0
    (scores,) = json.loads(cli("evaluate", "v.bin", labels, "--labels", "--json").out)
    assert scores["macro_f1"] > 90 and (scores["covered"], scores["total"]) == (60, 61)
    pytest.importorskip("matplotlib")
    assert cli("plot", "v.bin", "--labels", labels, "--method", "pca", "-o", "p.svg").status == 0
    assert " _2<" in (graph.parent / "p.svg").read_text()


def test_the_scores_of_nodes_are_those_of_scikit_learn():
    metrics, linear = (pytest.importorskip(f"sklearn.{name}") for name in ("metrics", "linear_model"))
    matrix = np.random.default_rng(0).normal(size=(200, 4))
    labels = (matrix[:, :3] + np.random.default_rng(1).normal(size=(200, 3))).argmax(axis=1)
    random, scores = np.random.default_rng(1), []
    for train, test in (np.split(random.permutation(200), 2) for _ in range(5)):
        fitted = (
            linear.LogisticRegression(solver="liblinear").fit(matrix[train], labels[train] == k) for k in range(3)
        )
        predicted = np.argmax([each.decision_function(matrix[test]) for each in fitted], axis=0)
        scores.append([100 * metrics.f1_score(labels[test], predicted, average=kind) for kind in ("micro", "macro")])
    found = fastvec.evaluate_nodes(Vectors(range(200), matrix), dict(enumerate(labels)))
    assert [found["micro_f1"], found["macro_f1"]] == pytest.approx(np.mean(scores, axis=0), abs=0.3)


@pytest.mark.parametrize("kind", [fastvec.Word2Vec, fastvec.GloVe, fastvec.CountModel])
def test_every_node_is_kept_unless_a_min_count_is_given(kind):
    walks = Walks([(leaf % 2, leaf) for leaf in range(2, 30)], walks=1, walk_length=4)
    assert len(kind(dim=2).fit(walks, progress=False).vectors) == 30
    assert len(kind(dim=1, min_count=5).fit(walks, progress=False).vectors) < 10


@pytest.mark.parametrize("window", [5, 10])
def test_short_lines_that_repeat_a_word_do_not_diverge(window):
    random = np.random.default_rng(0)
    lines = [
        [first] * 8 if first % 5 == 0 else random.integers(500, size=8) for first in random.integers(500, size=5000)
    ]
    assert max(fastvec.Word2Vec(window=window, epochs=3).fit(np.array(lines), progress=False).history) < 4.2
