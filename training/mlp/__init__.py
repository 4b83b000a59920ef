"""The pan-cancer paper's multilayer perceptrons."""
