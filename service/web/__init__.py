"""The web page: classify, search the log, and read the model cards."""
