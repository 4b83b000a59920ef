"""What the two command lines share."""

import argparse
import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from oncoserve.errors import OncoserveError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def run_program(
    name: str,
    description: str,
    add_parsers: Iterable[Callable[[Commands], None]],
    argv: Sequence[str] | None,
) -> int:
    """Each command sets `run`, and imports what it needs only there, to start quickly."""
    parser = argparse.ArgumentParser(prog=name, description=description)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add_parser in add_parsers:
        add_parser(commands)
    args = parser.parse_args(argv)
    logging.basicConfig(format="%(message)s")
    for package in ("oncoserve", "service", "training"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        args.run(args)
        sys.stdout.flush()  # A full disk is an error too.
    except (OncoserveError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def add_scale_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scale",
        choices=["beta", "m-value", "percent", "shifted"],
        help="what the values are, if they are not betas",
    )
