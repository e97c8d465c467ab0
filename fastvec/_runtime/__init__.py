"""What every layer stands on: aligned arrays, keys, options, threads, signals, hardware and the operating system."""
