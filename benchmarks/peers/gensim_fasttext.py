"""gensim's side of the subword benchmarks: CORPUS OUTPUT OPTIONS, the last as JSON."""

import json
import sys

from gensim.models.fasttext import FastText, save_facebook_model

if __name__ == "__main__":
    corpus, output, options = sys.argv[1:]
    save_facebook_model(FastText(corpus_file=corpus, **json.loads(options)), output)
