"""Reads sequences as labs have them: FASTA, GenBank, bare bases or JSON."""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.json_body import JsonBody, Sample, is_json
from oncoserve.limits import MIB, Budget
from oncoserve.sequences.bases import CODES
from oncoserve.streams import Source, decoded

MAX_LENGTH = 1_000_000  # The longest panel gene has about 300,000 bases with its introns.
MAX_TEXT = 64_000_000  # In one request: 3,800 copies of the longest CDS.

_MAX_JSON_BYTES = 8 * MIB
_MAX_HEADER = 1000  # The rest of a header is dropped.
_LAYOUT = string.digits + string.whitespace + "\xa0\u200b\ufeff"
_CLEAN = str.maketrans(
    string.ascii_lowercase + "U", string.ascii_uppercase.replace("U", "T") + "T", _LAYOUT
)
_NOT_A_BASE = re.compile(f"[^{CODES[1:]}]")
_JSON_SHAPE = 'Send {"sample_id": "...", "sequence": "..."}.'


@dataclass(frozen=True)
class Record:
    header: str | None
    sequence: str  # Upper-case IUPAC codes.
    problem: InputError | None = None  # Why there is no sequence.


@dataclass
class _Draft:
    header: str | None
    line: int
    pieces: list[str] = field(default_factory=list)
    length: int = 0
    problem: InputError | None = None

    def add(self, text: str, line: int) -> None:
        bases = text.translate(_CLEAN)
        self.length += len(bases)
        if self.length > MAX_LENGTH:
            raise LimitError(f"A sequence has over {MAX_LENGTH:,} bases. Send one gene.", line=line)
        if not self.problem and (bad := _NOT_A_BASE.search(bases)):
            self.problem = InputError(_why_not_dna(text, bad.group()), line=line)
        self.pieces.append(bases)

    def finish(self) -> Record:
        if not self.length:
            self.problem = InputError("The record has no bases.", line=self.line)
        return Record(self.header, "" if self.problem else "".join(self.pieces), self.problem)


def read_file(file: Source, budget: Budget) -> Iterator[Sample[list[Record]]]:
    """Of one of `text_files`. Only JSON gives a sample's id and order, or more than one entry."""
    texts = decoded(file.stream, budget)
    first = next(texts)
    if not is_json(first.encode()):
        yield Sample(None, None, read_records(chain([first], texts), budget))
        return
    blocks = map(str.encode, chain([first], texts))
    body = JsonBody(blocks, most_bytes=_MAX_JSON_BYTES, shape=_JSON_SHAPE)

    def read_sequence() -> list[Record]:
        if (text := body.text("sequence")) is None:
            raise InputError(f"The JSON's sequence must be text. {_JSON_SHAPE}")
        text = re.sub(r"\r\n?", "\n", text)
        return read_records((text[at : at + MIB] for at in range(0, len(text), MIB)), budget)

    yield from body.samples("sequence", read_sequence)


def read_records(texts: Iterable[str], budget: Budget | None = None) -> list[Record]:
    """One unreadable record keeps its place among good ones; with no good one, it is an error."""
    budget = budget or Budget()
    limits = budget.limits
    lines = _lines(texts, budget)
    first = next(lines, None)
    if first is None:
        raise InputError("The input is empty. Send FASTA, GenBank or bare bases.")
    if first[1].startswith("@"):
        raise InputError(
            "This looks like FASTQ. Send a consensus sequence as FASTA.", line=first[0]
        )
    parse = _genbank if first[1].startswith("LOCUS") else _fasta
    records = []
    for draft in parse(chain([first], lines)):
        records.append(draft.finish())
        if len(records) > limits.samples:
            raise LimitError(f"The input has over {limits.samples:,} records. Send it in parts.")
    if records[0].problem and all(record.problem for record in records):
        raise records[0].problem
    return records


def _lines(texts: Iterable[str], budget: Budget) -> Iterator[tuple[int, str]]:
    """Numbered, stripped, and without blank lines and comments."""
    number = size = 0
    rest = ""
    for text in chain(texts, ["\n"]):
        size += len(text)
        if size > MAX_TEXT:
            raise LimitError(f"The input has over {MAX_TEXT:,} characters. Send it in parts.")
        *lines, rest = (rest + text).split("\n")
        if len(rest) > 4 * MAX_LENGTH:
            raise LimitError(
                f"A sequence has over {MAX_LENGTH:,} bases.", line=number + len(lines) + 1
            )
        budget.parse(len(lines), len(text))
        for line in lines:
            number += 1
            line = line.strip().lstrip("\ufeff")  # Files joined with `cat` keep their marks.
            if line and line[0] not in ";#":
                yield number, line


def _fasta(lines: Iterable[tuple[int, str]]) -> Iterator[_Draft]:
    draft = None
    for number, line in lines:
        if line[0] == ">":
            if draft and draft.header is None:
                raise InputError("There is text before the first `>` header.", line=draft.line)
            if draft:
                yield draft
            draft = _Draft(line[1:_MAX_HEADER].strip(), number)
            continue
        draft = draft or _Draft(None, number)
        if ">" in line:  # The next record's bases would otherwise be lost in this one's no-call.
            raise InputError("A `>` header must start its own line.", line=number)
        draft.add(line, number)
        if draft.problem and draft.header is None:
            raise draft.problem
    if draft:
        yield draft


def _genbank(lines: Iterable[tuple[int, str]]) -> Iterator[_Draft]:
    """Only the name and the bases: the alignment finds the CDS, whatever the features say."""
    draft, in_sequence = None, False
    for number, line in lines:
        if draft is None:
            if not line.startswith("LOCUS"):
                raise InputError("A GenBank record must start with LOCUS.", line=number)
            name = re.sub(
                r"(^|\s+)\d+\s+(bp|aa)\b.*", "", line.removeprefix("LOCUS")[:_MAX_HEADER].strip()
            )
            draft, in_sequence = _Draft(name, number), False
        elif line == "//":
            yield draft
            draft = None
        elif re.match(r"LOCUS\s.*\s(bp|aa)\b", line):
            break
        elif in_sequence:
            draft.add(line, number)
        else:
            in_sequence = line.split()[0] == "ORIGIN"
    if draft:
        raise InputError("This GenBank record is cut off: it has no `//` line.", line=draft.line)


def _why_not_dna(text: str, character: str) -> str:
    if re.match(r"cg\d{8}", text) or character == "," or (character == "." and "\t" in text):
        return f"This looks like a table, not a DNA sequence: {quoted(text)}."
    if character != "X" and re.fullmatch(r"[A-Z]{10,}\*?", text.translate(_CLEAN)):
        return f"This looks like a protein or other text, not DNA: {quoted(text)}. Send the bases."
    if character == "-":
        return "The sequence has a gap, `-`. Remove it if the base is deleted; write N if unread."
    return f"This is not a DNA sequence: {quoted(character)} in {quoted(text)} is no IUPAC base."
