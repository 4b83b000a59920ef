"""`oncoserve-train rbf` on synthetic mutations, from the table to served answers."""

import csv
import json
import random

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from oncoserve.bundles import read_bundle
from oncoserve.registry import STARTERS
from oncoserve.sequences.panel import PAPER_CLASSES
from tests.sequences.builders import KRAS, SHIPPED, TP53, random_cds
from training.cli import main
from training.rbf.dataset import build_dataset
from training.rbf.networks import grow_rbf
from training.rbf.textures import haralick, power_spectrum

ZNF521 = random_cds(3936, seed=1)  # A stand-in of the right length.


def write_mutations(path, rows):
    path.write_text(
        "".join(
            "\t".join(map(str, row)) + "\n"
            for row in [("gene", "cds_pos", "cds_ref", "cds_alt"), *rows]
        )
    )
    return path


@pytest.fixture(scope="module")
def mutations(tmp_path_factory):
    rng, rows = random.Random(0), []
    for gene, cds in {"KRAS": KRAS, "TP53": TP53, "ZNF521": ZNF521}.items():
        for at in rng.sample(range(len(cds) - 9), 60):
            rows.append((gene, at + 1, cds[at], rng.choice("ACGT".replace(cds[at], ""))))
            rows.append((gene, at + 1, cds[at : at + rng.randint(1, 9)], ""))
    return write_mutations(tmp_path_factory.mktemp("mutations") / "mutations.tsv", rows)


def train(mutations, out, *options):
    assert main(["rbf", str(mutations), "--out", str(out), *options]) == 0
    return read_bundle(out).manifest


def test_installed_gene_gets_its_class_and_is_served(mutations, tmp_path, command):
    (tmp_path / "gene.fasta").write_text(f">ZNF521\n{ZNF521}\n")
    (tmp_path / "sample.fasta").write_text(
        f">S1\n{ZNF521[:2000]}{'A' if ZNF521[2000] != 'A' else 'C'}{ZNF521[2001:]}\n"
    )
    command("genes", "add", tmp_path / "gene.fasta")

    manifest = train(mutations, tmp_path / "mine")
    command("models", "add", tmp_path / "mine")
    output = command("predict", tmp_path / "sample.fasta", "--model", "mine", "--format", "json")

    [prediction] = json.loads(output)["predictions"]
    assert (prediction["model"]["name"], prediction["network"]["label"]) == (
        "mine",
        "ZNF521 Substitution",
    )
    assert manifest.metrics.accuracy > 0.95
    report = tmp_path / "mine" / "report"
    summary = json.loads((report / "report.json").read_text())
    with (report / "unseen_mutations-confusion.csv").open() as file:
        confusion = np.array([row[1:] for row in list(csv.reader(file))[1:]], int)
    assert summary["unseen_mutations"]["accuracy"] == pytest.approx(
        confusion.trace() / confusion.sum(), abs=1e-5
    )
    assert set(summary["textures"]["paired_t_test"]) == {"contrast", "homogeneity"}
    assert {"KRAS.png", "paper_protocol-roc.png"} < {path.name for path in report.iterdir()}


def test_paper_form_learns_its_samples_and_not_unseen_ones(mutations, tmp_path, home):
    manifest = train(mutations, tmp_path / "paper", "--features", "paper")

    summary = json.loads((tmp_path / "paper" / "report" / "report.json").read_text())
    assert summary["paper_protocol"]["accuracy"] > 0.95
    assert summary["unseen_mutations"]["accuracy"] < summary["paper_protocol"]["accuracy"] - 0.1
    assert summary["rows_left_out"]["ZNF521 has no reference"] == 120
    assert any("ZNF521 Substitution" in limitation for limitation in manifest.limitations)


def test_mlp_sweeps_its_widths(mutations, tmp_path, home):
    manifest = train(
        mutations, tmp_path / "mlp", "--experiment", "2", "--widths", "8", "16", "--epochs", "60"
    )

    summary = json.loads((tmp_path / "mlp" / "report" / "report.json").read_text())
    assert list(summary["unseen_mutations"]["accuracy_by_width"]) == ["8", "16"]
    assert manifest.transform == "tetrahedron"
    assert manifest.metrics.accuracy > 0.6


def test_two_spellings_of_a_variant_are_one_sample(tmp_path):
    spellings = [("TP53", at, "C", "") for at in range(211, 217)]
    others = [("TP53", at, TP53[at - 1 : at + 6], "") for at in range(300, 800, 100)]
    table = write_mutations(tmp_path / "m.tsv", [*spellings, *others, ("TP53", 1, "C", "T")])

    dataset = build_dataset([table], SHIPPED, transform="z-curve", features="relative")

    assert np.bincount(dataset.labels).tolist() == [1, 6]
    assert dataset.skipped == {
        "repeats a variant": 5,
        "cds_ref is not what TP53's reference has": 1,
    }


def test_rbf_grows_like_a_plain_greedy_search():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(30, 3)), rng.normal(size=(30, 2))
    activations = 0.5 ** (np.linalg.norm(inputs[:, None] - inputs, axis=2) / 1.5) ** 2

    def fitted(columns):
        design = np.c_[np.ones(30), activations[:, columns]]
        return design @ np.linalg.lstsq(design, targets)[0]

    chosen = []
    while np.mean((fitted(chosen) - targets) ** 2) > 0.3:
        chosen.append(min(range(30), key=lambda i: np.sum((fitted([*chosen, i]) - targets) ** 2)))

    network = grow_rbf(
        torch.tensor(inputs), torch.tensor(targets), spread=1.5, goal=0.3, max_neurons=30
    )

    assert_allclose(network.centres, inputs[chosen])
    assert_allclose(network.raw(torch.tensor(inputs)), fitted(chosen), atol=1e-5)


def test_spectra_of_the_two_transforms_differ_only_in_scale_and_peak_at_a_third():
    z_curve = power_spectrum(TP53, "z-curve")

    assert_allclose(z_curve, 3 * power_spectrum(TP53, "tetrahedron"))
    assert z_curve[1:591].argmax() + 1 == len(TP53) // 3


def test_haralick_of_stripes():
    # On the Z-curve A is white, and T is pure blue: grey level 29.
    assert haralick("AT" * 100, "z-curve") == {"contrast": (255 - 29) ** 2, "homogeneity": 0}


def test_starter_has_the_papers_classes_and_says_which_it_lacks():
    manifest = read_bundle(STARTERS / "lung-genes").manifest

    assert set(PAPER_CLASSES) - set(manifest.classes) == {"ZNF521 Substitution"}
    assert any("ZNF521" in limitation for limitation in manifest.limitations)
