"""Exact calls, against published names and against names read back independently."""

import random
import re

import pytest
from Bio.Seq import translate
from Bio.SeqUtils import seq1

from tests.sequences.builders import (
    CDKN2A,
    KRAS,
    SHIPPED,
    TP53,
    answer,
    mutate,
    names,
    random_bases,
)


@pytest.mark.parametrize(
    ("gene", "hgvs_c", "hgvs_p", "kind", "consequence", "label"),
    [
        ("KRAS", "c.34G>T", "Gly12Cys", "substitution", "missense_variant", "Substitution"),
        ("KRAS", "c.34_35delinsTT", "Gly12Phe", "delins", "missense_variant", "Substitution"),
        ("KRAS", "c.34_36delinsTGG", "Gly12Trp", "delins", "missense_variant", "Substitution"),
        ("KRAS", "c.180_181delinsAA", "Gln61Lys", "delins", "missense_variant", "Substitution"),
        ("KRAS", "c.36T>C", "Gly12=", "substitution", "synonymous_variant", "Synonymous"),
        ("KRAS", "c.27_29dup", "Gly10dup", "duplication", "inframe_insertion", "Insertion"),
        (
            "KRAS",
            "c.30_31insCCC",
            "Gly10_Ala11insPro",
            "insertion",
            "inframe_insertion",
            "Insertion",
        ),
        ("KRAS", "c.1A>G", "Met1?", "substitution", "start_lost", "Substitution"),
        ("KRAS", "c.4_6del", "Thr2del", "deletion", "inframe_deletion", "Deletion"),
        ("KRAS", "c.12del", "Tyr4Ter", "deletion", "frameshift_variant", "Deletion"),
        ("KRAS", "c.567A>G", "Ter189=", "substitution", "stop_retained_variant", "Synonymous"),
        ("TP53", "c.524G>A", "Arg175His", "substitution", "missense_variant", "Substitution"),
        ("TP53", "c.637C>T", "Arg213Ter", "substitution", "stop_gained", "Substitution"),
        ("TP53", "c.267del", "Ser90ProfsTer33", "deletion", "frameshift_variant", "Deletion"),
        ("TP53", "c.216dup", "Val73ArgfsTer76", "duplication", "frameshift_variant", "Insertion"),
        ("TP53", "c.1180T>C", "Ter394ArgextTer9", "substitution", "stop_lost", "Substitution"),
        ("CDKN2A", "c.9_32dup", "Ala4_Pro11dup", "duplication", "inframe_insertion", "Insertion"),
    ],
)
def test_known_variant(gene, hgvs_c, hgvs_p, kind, consequence, label):
    prediction = answer(mutate(SHIPPED[gene].cds, hgvs_c))

    [variant] = prediction.variants
    assert (variant.hgvs_c, variant.hgvs_p) == (hgvs_c, f"p.({hgvs_p})")
    assert (variant.type, variant.consequence, variant.mixed) == (kind, consequence, False)
    assert (prediction.gene, prediction.label) == (gene, f"{gene} {label}")


@pytest.mark.parametrize("cds", [KRAS, TP53, CDKN2A])
def test_reference_is_normal_and_the_network_agrees(cds):
    prediction = answer(cds)

    assert (prediction.status, prediction.label, prediction.variants) == ("called", "Normal", [])
    assert (prediction.network.label, prediction.network.agrees) == ("Normal", True)


def test_deletion_in_a_run_is_shifted_3_prime():
    assert TP53[210:217] == "CCCCCCG"
    assert names(answer(mutate(TP53, "c.213del"))) == ["c.216del"]


def test_substitutions_in_different_codons_stay_apart():
    assert names(answer(mutate(KRAS, "c.35G>A", "c.37G>T"))) == ["c.35G>A", "c.37G>T"]


def test_insert_that_partly_matches_the_deleted_bases_is_one_delins():
    name = f"c.400_416delinsA{TP53[404:408]}T"

    assert names(answer(mutate(TP53, name))) == [name]


def test_two_close_frameshifts_that_cancel_are_one_in_frame_delins():
    [variant] = answer(mutate(TP53, "c.400_403del", "c.412_416del")).variants

    assert (variant.type, variant.consequence) == ("delins", "inframe_deletion")


def test_several_variants_and_the_label_of_the_indel():
    wanted = ["c.215C>G", "c.267del", "c.524G>A", "c.743G>A"]

    prediction = answer(mutate(TP53, *wanted))

    assert (names(prediction), prediction.label) == (wanted, "TP53 Deletion")
    assert any("after c.267del" in note for note in prediction.qc.notes)


def test_polymorphism_is_not_presented_as_cancer():
    prediction = answer(mutate(TP53, "c.215C>G"))

    assert prediction.variants[0].hgvs_p == "p.(Pro72Arg)"
    assert "not proof of cancer" in prediction.message


def test_disagreement_of_the_network_is_shown():
    prediction = answer(mutate(KRAS, "c.27_29dup"))

    assert prediction.label == "KRAS Insertion"
    assert not prediction.network.agrees
    assert prediction.network.label in prediction.message


def test_large_deletion_inside_a_known_exon_is_called():
    assert names(answer(mutate(TP53, "c.151_270del")))[0].endswith("del")


def random_name(rng, cds):
    start = rng.randrange(45, len(cds) - 60)
    span = f"c.{start}_{start + rng.choice([1, 2, 5, 8, 14, 29])}"
    insert = random_bases(rng.randint(1, 9), rng.random())
    other = rng.choice("ACGT".replace(cds[start - 1], ""))
    return rng.choice(
        [
            f"c.{start}{cds[start - 1]}>{other}",
            f"c.{start}del",
            f"{span}del",
            f"{span}dup",
            f"{span}delins{insert}",
            f"c.{start}_{start + 1}ins{insert}",
        ]
    )


def rebuilt_protein(protein, hgvs_p, actual):
    """What the name says that the protein is. `actual` fills only a frameshift's unnamed middle."""
    text = re.sub(r"[A-Z][a-z]{2}", lambda m: seq1(m.group()), hgvs_p[3:-1])
    old, first, last_old, last, change = re.fullmatch(r"(.)(\d+)(?:_(.)(\d+))?(.+)", text).groups()
    start, end = int(first) - 1, int(last or first)
    assert (protein[start], protein[end - 1]) == (old, last_old or old)
    if change == "=":
        return protein
    if shifted := re.fullmatch(r"(.)fs\*(\d+)", change):
        assert shifted[1] != old
        return protein[:start] + shifted[1] + actual[start + 1 : start + int(shifted[2]) - 1] + "*"
    if change == "dup":
        return protein[:end] + protein[start:]
    if change.startswith("ins"):
        return protein[: start + 1] + change[3:] + protein[start + 1 :]
    return protein[:start] + change.removeprefix("del").removeprefix("ins") + protein[end:]


@pytest.mark.parametrize("gene", SHIPPED)
def test_names_rebuild_the_sequence_and_the_protein(gene):
    reference, rng, n_single = SHIPPED[gene], random.Random(gene), 0
    for _ in range(400):
        mutant = mutate(reference.cds, random_name(rng, reference.cds))

        prediction = answer(mutant)

        assert mutate(reference.cds, *names(prediction)) == mutant
        if len(prediction.variants) == 1:
            n_single += 1
            transcript = mutant + reference.utr3
            actual = translate(transcript[: len(transcript) // 3 * 3], to_stop=True) + "*"
            named = rebuilt_protein(translate(reference.cds), prediction.variants[0].hgvs_p, actual)
            assert named[: named.index("*") + 1] == actual
    assert n_single > 380


def test_indels_are_as_far_3_prime_as_they_can_be():
    rng = random.Random(0)
    for _ in range(300):
        start, length = rng.randrange(45, 1100), rng.randint(1, 12)
        for kind in ("del", "dup"):
            mutant = mutate(TP53, f"c.{start}_{start + length - 1}{kind}")
            last = max(
                at
                for at in range(start, start + 40)
                if mutate(TP53, f"c.{at}_{at + length - 1}{kind}") == mutant
            )

            [variant] = answer(mutant).variants

            assert (variant.start, variant.end) == (last, last + length - 1)
