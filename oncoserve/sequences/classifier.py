"""The road that every sequence takes: read, name, align, decide."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Lock

from oncoserve.bundles import Bundle
from oncoserve.errors import InputError, LimitError, NotFoundError, quoted
from oncoserve.limits import REQUEST_LIMITS, Budget, Limits
from oncoserve.sample_ids import check_distinct
from oncoserve.scored import Scored
from oncoserve.sequences.panel import DEFAULT_MODEL, PANEL
from oncoserve.sequences.record_ids import name_records
from oncoserve.sequences.records import MAX_TEXT, Record, read_file
from oncoserve.sequences.references import GeneFolder
from oncoserve.sequences.scoring import SequenceScorer
from oncoserve.streams import Source, text_files
from schemas.manifest import Manifest
from schemas.order import Order
from schemas.sequence import SequenceManifest, SequencePrediction


class SequenceClassifier:
    def __init__(self, bundles: Iterable[Bundle[Manifest]], home: Path) -> None:
        self._bundles = {
            bundle.manifest.name: Bundle(bundle.manifest, bundle.files)
            for bundle in bundles
            if isinstance(bundle.manifest, SequenceManifest)
        }
        self._genes = GeneFolder(home)
        self._scorers: dict[str, tuple[object, SequenceScorer]] = {}
        self._lock = Lock()

    def classify(
        self,
        sources: Sequence[Source],
        *,
        model: str | None = None,
        sample_id: str | None = None,
        limits: Limits = REQUEST_LIMITS,
    ) -> list[Scored[SequencePrediction]]:
        """One prediction per record, in input order. All input is checked before any is aligned."""
        if sample_id is not None and len(sources) > 1:
            raise InputError(f"sample_id names one sample, and there are {len(sources)} files.")
        scorer = self._scorer(DEFAULT_MODEL if model is None else model)
        genes = [*PANEL, *scorer.references]
        budget = Budget(limits)
        jobs: list[tuple[Record, str | None, Order | None, Source]] = []
        ids_by_entry: list[str | None] = []
        n_bases = 0
        for source in sources:
            for records, names, order in _entries(source, budget, genes, sample_id):
                ids_by_entry += set(names)
                jobs += [(*named, order, source) for named in zip(records, names, strict=True)]
                n_bases += sum(len(record.sequence) for record in records)
                if len(jobs) > limits.samples or n_bases > MAX_TEXT:
                    raise LimitError(
                        f"The files have over {limits.samples:,} records or {MAX_TEXT:,} "
                        "bases together. Send them in parts."
                    )
            check_distinct(ids_by_entry)
        return [
            scorer.score(record, sample_id=name, digest=source.digest).with_order(dict(order or ()))
            for record, name, order, source in jobs
        ]

    def _scorer(self, model: str) -> SequenceScorer:
        """Rebuilt when the genes change, so that `genes add` needs no restart."""
        if model not in self._bundles:
            raise NotFoundError(
                f"No sequence model is named {quoted(model)}. "
                f"The models are: {', '.join(self._bundles)}."
            )
        with self._lock:
            stamp = self._genes.stamp()
            if model not in self._scorers or self._scorers[model][0] != stamp:
                scorer = SequenceScorer(self._bundles[model], self._genes.load())
                self._scorers[model] = stamp, scorer
            return self._scorers[model][1]


def _entries(
    source: Source, budget: Budget, genes: Sequence[str], sample_id: str | None
) -> Iterator[tuple[list[Record], list[str | None], Order | None]]:
    """For each file, or sample in JSON: its records, their sample ids and their order."""
    for file in text_files(source, budget, marker=None):
        with file.named_in_errors():
            for in_body, order, records in read_file(file, budget):
                if in_body is not None and sample_id not in (None, in_body):
                    raise InputError(f"The JSON names another sample, {quoted(in_body)}.")
                names = name_records(
                    [record.header for record in records],
                    genes=genes,
                    requested=sample_id if in_body is None else in_body,
                    file_stem=file.stem,
                )
                if order and len(set(names)) > 1:
                    raise InputError("An order is of one sample, and the sequence names several.")
                yield records, names, order
