"""The one way in to the profile readers."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

from oncoserve.errors import InputError
from oncoserve.json_body import is_json
from oncoserve.profiles.head import SamplesInRows, find_table
from oncoserve.profiles.json_samples import read_json_samples
from oncoserve.profiles.lines import Lines
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probe_rows import ProbeRowParser
from oncoserve.profiles.profiles import Profiles
from oncoserve.profiles.sample_rows import SampleRowParser
from oncoserve.sample_ids import name_samples
from oncoserve.streams import Source, decoded_as_it_is, text_files


def read_files(
    source: Source, options: ReadOptions, *, sample_id: str | None = None
) -> Iterator[Profiles]:
    """The samples of each file in an input, under the ids that they go by."""
    for n_before, file in enumerate(profile_files(source, options)):
        if n_before and sample_id is not None:
            raise InputError("sample_id names one sample, and the zip holds several files.")
        with file.named_in_errors():
            yield named(read_profiles(file.stream, options), file, sample_id)


def named(profiles: Profiles, file: Source, sample_id: str | None = None) -> Profiles:
    names = name_samples(profiles.sample_ids, requested=sample_id, file_stem=file.stem)
    return profiles._replace(sample_ids=names, file_name=file.name)


def profile_files(source: Source, options: ReadOptions) -> Iterator[Source]:
    """The files in an input, each ready for `read_profiles`."""
    probes = options.probes.ids if options.probes else None
    return text_files(source, options.budget, marker=r"(?i)^\s*cg[0-9]{8}\S*\s*$", probes=probes)


def read_profiles(stream: IO[bytes], options: ReadOptions) -> Profiles:
    opened = open_profiles(stream, options)
    if isinstance(opened, SampleRowParser):
        return next(opened.batches())
    return opened.read() if isinstance(opened, ProbeRowParser) else opened


def open_profiles(
    stream: IO[bytes], options: ReadOptions
) -> Profiles | SampleRowParser | ProbeRowParser:
    """Reads JSON whole, and of a table the head. The content decides: curl mislabels files."""
    blocks = map(str.encode, decoded_as_it_is(stream, options.budget))
    first = next(blocks, b"")
    if is_json(first):
        return read_json_samples(chain([first], blocks), options)
    lines = Lines(chain([first], blocks), options.budget)
    table = find_table(lines)
    if isinstance(table, SamplesInRows):
        return SampleRowParser(table, lines, options)
    return ProbeRowParser(table, lines, options)
