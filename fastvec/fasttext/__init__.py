"""fastText's Python package. Write `import fastvec.fasttext as fasttext`, and leave the rest of a script as it is."""

from fastvec.fasttext.model import FastText, load_model, tokenize
from fastvec.fasttext.training import train_supervised, train_unsupervised

BOW, EOW, EOS = "<", ">", "</s>"

__all__ = ["BOW", "EOS", "EOW", "FastText", "load_model", "tokenize", "train_supervised", "train_unsupervised"]
