def usable() -> list[str]:
    """The instruction sets that this machine can run, fastest first."""
