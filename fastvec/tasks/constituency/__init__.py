"""The Compositional Vector Grammar: a PCFG proposes parses, and a recursive network picks one."""
