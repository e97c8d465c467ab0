"""Skip-gram and CBOW, and their noise-contrastive variants."""
