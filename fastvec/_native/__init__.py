"""The boundary to C: each module checks its arrays, releases the GIL and calls a kernel."""
