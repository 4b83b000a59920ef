"""Gene sequences: read, align to a reference, name the variants, and ask the network."""
