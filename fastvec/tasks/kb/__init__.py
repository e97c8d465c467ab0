"""Knowledge base completion, by the Neural Tensor Network."""
