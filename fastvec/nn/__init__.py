"""The networks that the tasks share, and their minibatch trainer."""
