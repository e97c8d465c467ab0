"""From text to ids: sources, the vocabulary and the encoded corpus."""
