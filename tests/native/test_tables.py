import heapq
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec._native.word2vec import AliasTable, HuffmanTree


@given(st.lists(st.integers(0, 10**12), min_size=1, max_size=50).filter(any))
def test_alias_table_holds_the_exact_distribution(weights):
    thresholds, aliases = AliasTable(np.array(weights, float)).entries.T
    shares = thresholds / 2**32
    np.add.at(shares, aliases, 1 - shares)
    np.testing.assert_allclose(shares / len(weights), np.array(weights) / sum(weights), atol=1e-9)


def optimal_code_length(counts):
    heap, total = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        total += joined
        heapq.heappush(heap, joined)
    return total


@given(st.lists(st.integers(0, 30) | st.integers(1, 10**12), min_size=2, max_size=60))
def test_huffman_codes_are_prefix_free_and_optimal(counts):
    counts.sort(reverse=True)
    tree = HuffmanTree(np.array(counts))
    codes, node_after = [], {}
    for word, (start, stop) in enumerate(pairwise(tree.starts.tolist())):
        codes.append(format(int(tree.codes[word]), f"0{stop - start}b"))
        for depth, node in enumerate(tree.nodes[start:stop][::-1].tolist()):
            assert node_after.setdefault(codes[-1][:depth], node) == node
    assert not any(later.startswith(code) for code, later in pairwise(sorted(codes)))
    assert sum(count * len(code) for count, code in zip(counts, codes, strict=True)) == optimal_code_length(counts)
    assert node_after[""] == 0
    assert sorted(node_after.values()) == list(range(len(counts) - 1))


def test_a_tree_too_deep_for_a_code_is_refused():
    counts = [1, 2]
    while len(counts) < 80:
        counts.append(counts[-1] + counts[-2] + 1)
    with pytest.raises(OverflowError):
        HuffmanTree(np.array(counts[::-1]))
