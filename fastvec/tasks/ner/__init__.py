"""Named entities, by a linear-chain CRF."""
