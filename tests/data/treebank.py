"""A toy language with the hard parts of a real one: two kinds of multiword token, and crossing arcs."""

import numpy as np

NOUNS, VERBS = ["cat", "dog", "bird", "child", "house", "tree", "river"], ["sees", "likes", "finds", "hears"]
CASES = {"nsubj": "Nom", "obj": "Acc"}


def noun_phrase(random, name, head, label):
    adjective = [(f"{name}a", str(random.choice(["big", "old", "red"])), "ADJ", name, "amod")] * (random.random() < 0.4)
    return [(f"{name}d", "the", "DET", name, "det"), *adjective, (name, str(random.choice(NOUNS)), "NOUN", head, label)]


def sentence(random, number):
    """Words are (name, form, tag, head's name, label) until they are numbered."""
    words, multiwords = noun_phrase(random, "s", "v", "nsubj"), {}
    if random.random() < 0.3:
        words += [("x", "does", "AUX", "v", "aux"), ("n", "n't", "PART", "v", "advmod")]
        multiwords["x"] = "doesn't"
    words += [("v", str(random.choice(VERBS)), "VERB", None, "root"), *noun_phrase(random, "o", "v", "obj")]
    if (draw := random.random()) < 0.3:
        words += [("c", "of", "ADP", "p", "case"), *noun_phrase(random, "p", "o", "nmod")]
        multiwords["c"] = "oth"
    elif draw < 0.5:  # it describes the subject, across the verb
        words += [("c", "with", "ADP", "p", "case"), *noun_phrase(random, "p", "s", "nmod:with")]
    words.append(("e", str(random.choice([".", "!"])), "PUNCT", "v", "punct"))
    ids = {None: 0} | {word[0]: place for place, word in enumerate(words, 1)}
    lines = [f"# sent_id = toy-{number}"]
    for place, (name, form, tag, head, label) in enumerate(words, 1):
        if name in multiwords:
            lines.append(f"{place}-{place + 1}\t{multiwords[name]}" + "\t_" * 8)
        misc = "SpaceAfter=No" if place == len(words) - 1 else "_"
        lemma = "not" if form == "n't" else form.removesuffix("s") if tag == "VERB" else form
        features = f"Case={CASES[label]}" if label in CASES else "_"
        columns = (
            place,
            form.title() if place == 1 else form,
            lemma,
            tag,
            tag[:2],
            features,
            ids[head],
            label,
            "_",
            misc,
        )
        lines.append("\t".join(map(str, columns)))
    return "\n".join(lines) + "\n\n"


def conllu(sentences, seed):
    random = np.random.default_rng(seed)
    return "".join(sentence(random, number) for number in range(sentences))


CLEAN = """\
# text = Don't go.
1-2 Don't _ _ _ _ _ _ _ _
1 Do do AUX VB _ 3 aux _ _
2 n't not PART RB _ 3 advmod _ _
3 go go VERB VB _ 0 root _ SpaceAfter=No
3.1 went go VERB VBD _ _ _ 3:conj _
4 . . PUNCT . _ 3 punct _ _

1 # # SYM _ _ 0 root _ _
1.1 x _ X _ _ _ _ _ _

""".replace(" ", "\t").replace("#\ttext\t=\tDon't\t", "# text = Don't ")
