"""What every training run shares: the model base class, the epoch loop, checkpoints, resources and the log."""
