"""What the dense models share: flat parameters, the feed-forward network, the epoch loop."""
