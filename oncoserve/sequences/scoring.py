"""From a record to its answer: the alignment decides, and the network's view stands beside it."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oncoserve.bundles import GRAPH_FILE, Bundle
from oncoserve.graph import Graph
from oncoserve.scored import Scored
from oncoserve.sequences.calling import Call, call_variants
from oncoserve.sequences.edits import apply_edits
from oncoserve.sequences.features import N_INPUTS, network_input
from oncoserve.sequences.hgvs import SILENT, describe
from oncoserve.sequences.panel import NORMAL, PANEL
from oncoserve.sequences.records import Record
from oncoserve.sequences.references import checksum
from oncoserve.sequences.refusal import NoCall
from oncoserve.sequences.seeds import SeedIndex
from oncoserve.sequences.sketch import recognise
from schemas.sequence import (
    CdsRange,
    NetworkAnswer,
    Reference,
    SequenceManifest,
    SequencePrediction,
    SequenceQc,
    Variant,
)

_NOT_PROOF = (
    "A difference from the reference is not proof of cancer: it may be an inherited, harmless "
    "polymorphism."
)
_MAX_LISTED = 5


class SequenceScorer:
    """One bundle and one set of references. It holds no state, so threads can share it."""

    def __init__(
        self, bundle: Bundle[SequenceManifest], references: Mapping[str, Reference]
    ) -> None:
        self.references = references
        self._bundle = bundle
        self._model = bundle.ref
        self._manifest = manifest = bundle.manifest
        self._index = SeedIndex(list(references.values()))
        self._checksums = {gene: checksum(found.cds) for gene, found in references.items()}
        self._sketches = {
            gene: trained.sketch
            for gene, trained in manifest.genes.items()
            if gene not in references
        }
        self._graph = Graph(
            bundle.files[GRAPH_FILE],
            n_inputs=N_INPUTS[manifest.features],
            n_classes=len(manifest.classes),
        )

    def score(
        self, record: Record, *, sample_id: str | None, digest: str
    ) -> Scored[SequencePrediction]:
        qc = SequenceQc(record=record.header, length=len(record.sequence))
        inputs = None
        try:
            if record.problem:
                raise NoCall("unreadable_record", str(record.problem))
            call = call_variants(record.sequence, self._index)
        except NoCall as refusal:
            fields = self._refused(refusal, record.sequence) | {"qc": qc}
        else:
            inputs = self._network_input(call)
            fields = self._answered(call, inputs, qc)
        prediction = SequencePrediction(
            id=str(uuid.uuid4()),
            created_at=datetime.now(UTC),
            sample_id=sample_id,
            model=self._model,
            input_digest=digest,
            status="called" if fields["label"] else "no_call",
            **fields,
        )
        return Scored(prediction, self._bundle, inputs)

    def _refused(self, refusal: NoCall, sequence: str) -> dict[str, Any]:
        fields = {"reason": refusal.reason, "message": str(refusal), "label": None, "scores": None}
        if refusal.reference:
            return fields | self._about(refusal.reference)
        if refusal.reason != "unknown_gene":
            return fields
        if gene := recognise(sequence, self._sketches):
            fetch = "`oncoserve genes fetch` or, offline, " if gene in PANEL else ""
            return fields | {
                "gene": gene,
                "reason": "reference_missing",
                "message": f"This looks like {gene}, whose reference is not installed. "
                f"Run {fetch}`oncoserve genes add FASTA`.",
            }
        if unseen := [g for g in PANEL if g not in self.references and g not in self._sketches]:
            fields["message"] = f"{refusal} Not known until installed: {', '.join(unseen)}."
        return fields

    def _about(self, reference: Reference) -> dict[str, Any]:
        return {
            "gene": reference.gene,
            "transcript": reference.transcript,
            "reference_sha256": self._checksums[reference.gene],
            "cds_length": len(reference.cds),
        }

    def _network_input(self, call: Call) -> NDArray[np.float32] | None:
        """The network knows only whole CDSs of the genes that it was trained on."""
        cds, manifest = call.reference.cds, self._manifest
        trained = manifest.genes.get(call.reference.gene)
        # With a variant in hand, a CDS that lacks only its stop codon is as good as whole.
        needed = call.is_read[:-3] if call.edits else call.is_read
        if trained is None or trained.cds_length != len(cds) or not needed.all():
            return None
        return network_input(
            apply_edits(cds, call.edits),
            cds,
            transform=manifest.transform,
            features=manifest.features,
        )

    def _answered(
        self, call: Call, inputs: NDArray[np.float32] | None, qc: SequenceQc
    ) -> dict[str, Any]:
        gene = call.reference.gene
        variants = [describe(edit, call.reference) for edit in call.edits]
        edges = np.flatnonzero(np.diff(call.is_read, prepend=False, append=False)).tolist()
        covered = [
            CdsRange(start=a + 1, end=b) for a, b in zip(edges[::2], edges[1::2], strict=True)
        ]
        label = _label(call, variants)
        message = _message(call, variants, covered)
        network = None
        if inputs is not None:
            row = self._graph.run(inputs[None])["probabilities"][0]
            scores = {self._manifest.classes[i]: round(float(row[i]), 4) for i in np.argsort(-row)}
            top = next(iter(scores))
            network = NetworkAnswer(label=top, scores=scores, agrees=top == label)
            if top != label:
                lacks = "" if label in scores else f" (it has no class for {label})"
                message += f" The network disagrees: it says {top}{lacks}."
        notes = call.notes + _protein_notes(call, variants)
        trained = self._manifest.genes.get(gene)
        if trained and trained.reference_sha256 != self._checksums[gene]:
            notes.append(
                f"The installed {gene} is not the sequence that the network was trained on."
            )
        strand = "reverse" if call.is_reverse else "forward"
        return self._about(call.reference) | {
            "label": label,
            "reason": None if label else "partial_sequence",
            "message": message,
            "scores": network.scores if network else None,
            "covered": covered,
            "variants": variants,
            "network": network,
            "qc": qc.model_copy(
                update={"strand": strand, "identity": round(call.identity, 4), "notes": notes}
            ),
        }


def _label(call: Call, variants: Sequence[Variant]) -> str | None:
    """A delins counts by its net length, so EGFR's complex exon 19 deletions are deletions."""
    if not variants:
        return NORMAL if call.is_read.all() else None
    growths = [
        edit.growth
        for edit, variant in zip(call.edits, variants, strict=True)
        if variant.consequence not in SILENT
    ]
    if not growths:
        kind = "Synonymous"
    elif min(growths) < 0:
        kind = "Deletion"
    else:
        kind = "Insertion" if max(growths) > 0 else "Substitution"
    return f"{call.reference.gene} {kind}"


def _message(call: Call, variants: Sequence[Variant], covered: Sequence[CdsRange]) -> str:
    gene, length = call.reference.gene, len(call.reference.cds)
    ranges = _listed([f"c.{part.start} to c.{part.end}" for part in covered])
    if not variants and call.is_read.all():
        return f"{gene}: the whole CDS matches the reference."
    rest = "The stop codon" if call.is_read[:-3].all() else f"The rest of its {length:,} bases"
    unread = "" if call.is_read.all() else f" {rest} was not read."
    if not variants:
        return f"Variants of {gene}: none found in {ranges}.{unread}"
    names = _listed([f"{v.hgvs_c} {v.hgvs_p}{' (mixed)' * v.mixed}" for v in variants])
    return f"{gene}, read over {ranges}: {names}.{unread} {_NOT_PROOF}"


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(items[:_MAX_LISTED]) + more


def _protein_notes(call: Call, variants: Sequence[Variant]) -> list[str]:
    """Where a variant's protein name, made for it alone, may not hold."""
    notes = []
    for first, second in pairwise(variants):
        if (first.end - 1) // 3 == (second.start - 1) // 3:
            notes.append(
                f"{first.hgvs_c} and {second.hgvs_c} share a codon. If they are on one allele, "
                "the protein change is not the one named."
            )
        elif first.consequence in ("frameshift_variant", "stop_gained", "start_lost"):
            notes.append(f"Protein names after {first.hgvs_c} hold only on an allele without it.")
    for variant in variants:
        if not call.is_read[(variant.start - 1) // 3 * 3 : -(-variant.end // 3) * 3].all():
            notes.append(
                f"The codon of {variant.hgvs_c} was not fully read: {variant.hgvs_p} is unsure."
            )
    return notes
