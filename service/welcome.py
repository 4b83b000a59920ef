"""What a terminal is told, so that a first request needs no set-up."""

import shlex

# The first 25 codons of KRAS, with G12C put in. It needs no file, so it also works from outside
# a container.
EXAMPLE_SEQUENCE = "ATGACTGAATATAAACTTGTGGTAGTTGGAGCTTGTGGCGTAGGCAAGAGTGCCTTGACGATACAGCTAATTCAG"


def welcome(url: str, key: str | None) -> str:
    link = f"{url}/sign-in?key={key}" if key else f"{url}/"
    header = ["-H", f"Authorization: Bearer {key}"] if key else []
    curl = shlex.join(["curl", *header, "-d", EXAMPLE_SEQUENCE, f"{url}/v1/sequences"])
    return f"\nOpen\n  {link}\nor post a synthetic KRAS read:\n  {curl}\n"
