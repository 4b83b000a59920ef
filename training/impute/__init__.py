"""Ways to fill in missing betas. Each is a layer of the graph, fitted inside the fold."""
