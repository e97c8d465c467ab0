"""The groups. Each fills some tables of its `Bench`."""

from collections.abc import Callable

from benchmarks.bench import Bench
from benchmarks.groups import (
    alignment,
    classifier,
    cluster,
    constituency,
    glove,
    items,
    knowledge,
    language,
    limits,
    machine,
    memory,
    models,
    ner,
    nodes,
    parser,
    relatedness,
    sentiment,
    subwords,
    tables,
    vectors,
    word2vec,
)

_IN_ORDER = (
    *(word2vec.skipgram, word2vec.cbow, glove.glove, word2vec.hierarchical, word2vec.wide, machine.large),
    *(subwords.subwords, subwords.subwords_cbow, subwords.subwords_small, subwords.model_files),
    *(machine.cores, limits.limits, models.models, language.perplexity, memory.memory, cluster.clusters),
    *(tables.tables, tables.search, classifier.classifier, classifier.fasttext),
    *(items.items, items.events, nodes.nodes, nodes.node2vec, nodes.large_graph),
    *(vectors.files, alignment.alignment, parser.parser, parser.udpipe, constituency.constituency),
    *(ner.crfsuite, ner.entities, sentiment.sentiment, sentiment.rntn),
    *(relatedness.relatedness, relatedness.sentences, knowledge.knowledge),
)
GROUPS: dict[str, Callable[[Bench], None]] = {group.__name__: group for group in _IN_ORDER}
