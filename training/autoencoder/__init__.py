"""The deep autoencoder system, one module per stage."""
