"""Sequences as labs have them: parts, flanks, introns, N and mixed bases, and what is refused."""

import random

import pytest

from tests.sequences.builders import (
    CDKN2A,
    KRAS,
    SHIPPED,
    TP53,
    answer,
    genomic,
    intron,
    mixed,
    mutate,
    names,
    random_bases,
    ranges,
    reverse,
)

G12C = mutate(KRAS, "c.34G>T")


def transcript(gene, cds):
    return SHIPPED[gene].utr5 + cds + SHIPPED[gene].utr3


def amplicon(exon, seed=0):
    return intron(80, seed)[20:] + exon + intron(80, seed + 1)[:60]


@pytest.mark.parametrize(
    "read",
    [
        reverse(G12C),
        transcript("KRAS", G12C),
        reverse(transcript("KRAS", G12C)),
        G12C[:-3],
        G12C[10:90],
        amplicon(G12C[:111]),
    ],
    ids=["reverse", "UTRs", "reverse with UTRs", "no stop", "part", "amplicon"],
)
def test_variant_is_found_in_every_form(read):
    prediction = answer(read)

    assert (prediction.label, names(prediction)) == ("KRAS Substitution", ["c.34G>T"])


@pytest.mark.parametrize("name", ["c.1A>G", "c.3G>A", "c.1177dup", "c.1180T>C", "c.1182A>G"])
def test_variant_at_the_edge_of_the_cds_is_found_between_utrs(name):
    assert names(answer(transcript("TP53", mutate(TP53, name)))) == [name]


@pytest.mark.parametrize(("start", "end"), [(0, 564), (0, 566), (1, 567), (3, 567), (111, 290)])
def test_missing_ends_are_neither_deletions_nor_normal(start, end):
    prediction = answer(KRAS[start:end])

    assert (prediction.status, prediction.reason) == ("no_call", "partial_sequence")
    assert (prediction.label, prediction.variants, prediction.network) == (None, [], None)
    assert f"none found in c.{start + 1} to c.{end}" in prediction.message


@pytest.mark.parametrize("name", ["c.9_32dup", "c.24_43del", "c.7_21del"])
def test_indel_in_the_repeat_at_the_start_of_cdkn2a_is_not_taken_for_utr(name):
    assert names(answer(transcript("CDKN2A", mutate(CDKN2A, name)))) == [name]


def test_intronic_flanks_are_trimmed_to_the_exon():
    for seed in range(100):
        prediction = answer(amplicon(TP53[375:559], seed))

        assert (ranges(prediction), prediction.variants) == ([(376, 559)], [])
    assert any("Splice sites were not assessed" in note for note in prediction.qc.notes)


def test_last_base_of_a_known_exon_is_assessed():
    assert names(answer(amplicon(mutate(TP53, "c.375G>A")[96:375]))) == ["c.375G>A"]


def test_foreign_flanks_never_become_variants():
    rng = random.Random(0)
    for seed in range(500):
        start = rng.randrange(20, 900)
        flanks = [random_bases(rng.randrange(40), seed + side) for side in (0.0, 0.5)]

        prediction = answer(TP53[start : start + rng.randrange(60, 250)].join(flanks))

        assert (prediction.reason, prediction.variants) == ("partial_sequence", [])


@pytest.mark.parametrize("wanted", [[], ["c.524G>A"], ["c.376T>G", "c.723del"]])
def test_genomic_dna_is_spliced(wanted):
    junctions = [at - (at > 723 and "c.723del" in wanted) for at in SHIPPED["TP53"].junctions]

    prediction = answer(reverse(genomic(mutate(TP53, *wanted), junctions)))

    assert (prediction.status, names(prediction)) == ("called", wanted)
    assert ranges(prediction) == [(1, 1182)]


def test_deletion_beside_an_intron_is_not_named_as_a_substitution():
    # With the intron's last bases, TAG, the shortened exon reads like c.784G>A.
    read = TP53[672:782] + intron(100, 0)[:-6] + "TAGTAG" + mutate(TP53, "c.784_786del")[782:916]

    assert answer(read).variants == []


def test_genomic_dna_with_a_broken_splice_site_is_not_normal():
    read = genomic(KRAS, SHIPPED["KRAS"].junctions)

    assert answer(read[:111] + "A" + read[112:]).reason == "partial_sequence"


@pytest.mark.parametrize(
    "read",
    [
        TP53[:559] + TP53[672:],
        TP53[:74] + TP53[96:],
        TP53[:993] + random_bases(63) + TP53[993:],
        TP53[:993] + intron(90, 0) + TP53[993:],
        TP53[:993] + "GACCAGACCAGCTTTCAAAAAGAAAATTGTTAA",
    ],
    ids=["skipped exon", "skipped short exon", "extra exon", "retained intron", "other end"],
)
def test_another_isoform_is_refused_by_name(read):
    prediction = answer(read)

    assert (prediction.reason, prediction.gene, prediction.variants) == (
        "other_isoform",
        "TP53",
        [],
    )


@pytest.mark.parametrize(("n_lost", "n_written"), [(1, 1), (30, 30), (30, 5), (0, 1), (2, 200)])
def test_n_is_not_read_and_never_a_variant(n_lost, n_written):
    def masked(cds):
        return cds[:300] + "N" * n_written + cds[300 + n_lost :]

    clean, mutant = answer(masked(KRAS)), answer(masked(G12C))

    assert (clean.reason, clean.variants, len(clean.covered)) == ("partial_sequence", [], 2)
    assert names(mutant) == ["c.34G>T"]


def test_mixed_base_is_a_heterozygous_substitution():
    [variant] = answer(reverse(mixed(KRAS, G12C))).variants

    assert (variant.hgvs_c, variant.hgvs_p, variant.mixed) == ("c.34G>T", "p.(Gly12Cys)", True)


@pytest.mark.parametrize("code", "YB")
def test_code_that_names_no_single_other_base_is_not_read(code):
    prediction = answer(KRAS[:33] + code + KRAS[34:])

    assert (prediction.variants, ranges(prediction)) == ([], [(1, 33), (35, 567)])


def test_two_mixed_bases_in_a_codon_are_not_phased():
    prediction = answer(mixed(KRAS, mutate(KRAS, "c.34_35delinsTT")))

    assert names(prediction) == ["c.34G>T", "c.35G>T"]
    assert any("share a codon" in note for note in prediction.qc.notes)


@pytest.mark.parametrize("name", ["c.267del", "c.216dup", "c.529_546del"])
@pytest.mark.parametrize("strand", [str, reverse])
def test_heterozygous_indel_is_resolved(name, strand):
    [variant] = answer(mixed(strand(TP53), strand(mutate(TP53, name)))).variants

    assert (variant.hgvs_c, variant.mixed) == (name, True)


def test_mixed_flank_lends_no_variant_to_the_read():
    for seed in range(100):
        flank = mixed(random_bases(40, seed), random_bases(40, seed + 0.5))

        assert answer(TP53[400:520] + flank).variants == []


def test_heterozygous_indel_in_an_amplicon_is_resolved():
    alleles = [amplicon(exon) for exon in (TP53[96:375], mutate(TP53, "c.216dup")[96:376])]

    assert names(answer(mixed(*alleles))) == ["c.216dup"]


def test_mixed_run_that_no_indel_explains_is_a_no_call():
    prediction = answer(mixed(KRAS, KRAS[:200] + random_bases(367)))

    assert (prediction.reason, prediction.variants) == ("mixed_indel", [])


def diverged(cds, every):
    return "".join(
        "CATG"["ACGT".index(b)] if i % every == every - 1 else b for i, b in enumerate(cds)
    )


@pytest.mark.parametrize(
    "read",
    [
        random_bases(3000),
        "N" * 200,
        "CAG" * 500,
        diverged(KRAS, 20),
        diverged(KRAS[:90], 30),
        KRAS[:70] + diverged(KRAS[70:200], 6),
    ],
    ids=["random", "all N", "repeat", "ortholog", "short ortholog", "paralog with a shared start"],
)
def test_other_sequences_are_unknown(read):
    prediction = answer(read)

    assert (prediction.reason, prediction.gene, prediction.label) == ("unknown_gene", None, None)


def test_least_length():
    assert answer(G12C[:49]).reason == "too_short"
    assert names(answer(G12C[:50])) == ["c.34G>T"]


def test_noisy_stretch_is_not_reported_as_variants():
    prediction = answer(TP53[:600] + diverged(TP53[600:642], 6) + TP53[642:])

    assert (prediction.reason, prediction.variants) == ("clustered_differences", [])


@pytest.mark.parametrize("second", [G12C, reverse(G12C), CDKN2A])
def test_two_sequences_without_headers_are_not_answered_as_one(second):
    assert answer(f"{KRAS}\n\n{second}\n").reason == "several_sequences"
