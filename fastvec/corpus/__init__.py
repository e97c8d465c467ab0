"""From a corpus to ids: its sources, its vocabulary and the encoded text."""
