"""From raw text to Universal Dependencies: a tokenizer, a tagger and a transition-based parser."""
