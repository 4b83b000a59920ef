"""The subcommands of `oncoserve`."""
