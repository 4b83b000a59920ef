"""The one way in to the profile readers."""

from itertools import chain
from typing import IO

from oncoserve.json_body import is_json
from oncoserve.profiles.head import SamplesInRows, find_table
from oncoserve.profiles.json_samples import read_json_samples
from oncoserve.profiles.lines import Lines
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probe_rows import read_probe_rows
from oncoserve.profiles.profiles import Profiles
from oncoserve.profiles.sample_rows import read_sample_rows
from oncoserve.streams import text_blocks


def read_profiles(stream: IO[bytes], options: ReadOptions) -> Profiles:
    """The content decides the format: curl and browsers mislabel files."""
    texts = text_blocks(stream, options.limits)
    first = next(texts)
    texts = chain([first], texts)
    if is_json(first):
        return read_json_samples(texts, options)
    lines = Lines(texts, options.limits)
    table = find_table(lines)
    if isinstance(table, SamplesInRows):
        return read_sample_rows(table, lines, options)
    return read_probe_rows(table, lines, options)
