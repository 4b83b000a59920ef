"""The HTTP service, the prediction log and the `oncoserve` command."""
