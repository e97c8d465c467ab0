"""Files and streams: finding, reading and atomically writing them, and the model file."""
