"""What every layer stands on: aligned arrays, keys, options, threads, signals and the hardware's limits."""
