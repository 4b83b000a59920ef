"""One synthetic table, written as each program writes it, and a way to read it back."""

import io
import zipfile
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose

from oncoserve.limits import Budget, Limits
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import ProbeSet
from oncoserve.profiles.profiles import joined
from oncoserve.profiles.read import read_files
from oncoserve.streams import Source


class Table(NamedTuple):
    probes: list
    betas: np.ndarray  # (n_probes, 3)

    def rows(self, shape, missing="NA"):
        """`shape` may use the row's number `n`, its probe `id`, and the betas `a`, `b`, `c`."""
        text = ""
        for n, (probe, values) in enumerate(zip(self.probes, self.betas, strict=True)):
            a, b, c = (missing if np.isnan(beta) else f"{beta:.4f}" for beta in values)
            text += shape.format(n=n + 1, id=probe, a=a, b=b, c=c) + "\n"
        return text


def make_table(n_probes, seed=0):
    rng = np.random.default_rng(seed)
    betas = rng.uniform(0.02, 0.98, (n_probes, 3)).round(4)
    betas[3::17, 0] = betas[5::23, 2] = np.nan
    return Table([f"cg{n:08}" for n in rng.choice(27_000_000, n_probes, replace=False)], betas)


def layouts(table):
    """By name: the text, the ids of its samples, and the layout that is reported."""
    rows, three = table.rows, ["S1", "S2", "S3"]
    turned = [
        ",".join([name, *("NA" if np.isnan(beta) else str(beta) for beta in betas)]) + "\n"
        for name, betas in zip(three, table.betas.T, strict=True)
    ]
    signals = "".join(
        f"{n}\t{probe}"
        + "".join(
            "\t500\t500\t0.3" if np.isnan(b) else f"\t{9900 - b * 1e4:.0f}\t{b * 1e4:.0f}\t0.0"
            for b in betas
        )
        + "\n"
        for n, (probe, betas) in enumerate(zip(*table, strict=True))
    )
    return {
        "GDC": (rows("{id}\t{a}"), [None], "table with no header"),
        "GDC liftover": (
            "Composite Element REF\tBeta_value\tChromosome\tStart\tEnd\tGene_Symbol\tGene_Type\t"
            "Transcript_ID\tPosition_to_TSS\tCGI_Coordinate\tFeature_Type\n"
            + rows("{id}\t{a}\tchr1\t{n}00\t{n}01\tA;B\tlincRNA\tENST1\t-22\tCGI:chr1:1-9\tIsland"),
            [None],
            "table",
        ),
        "TCGA level 3": (
            "Hybridization REF\tS1\tS1\tS1\tS1\n"
            "Composite Element REF\tBeta_value\tGene_Symbol\tChromosome\tGenomic_Coordinate\n"
            + rows("{id}\t{a}\tRBL2\t16\t5346{n}"),
            ["S1"],
            "TCGA level 3",
        ),
        "Firehose": (
            "Hybridization REF\tS1\tS1\tS1\tS2\tS2\tS2\n"
            "Composite Element REF"
            + "\tBeta_value\tGene_Symbol\tChromosome" * 2
            + "\n"
            + rows("{id}\t{a}\tRBL2\t16\t{b}\tRBL2\t16"),
            ["S1", "S2"],
            "TCGA level 3",
        ),
        "GEO series matrix": (
            '!Series_title\t"On cg00000029"\n\n!Sample_title\t"x"\t"y"\t"z"\n'
            '!series_matrix_table_begin\n"ID_REF"\t"S1"\t"S2"\t"S3"\n'
            + rows('"{id}"\t{a}\t{b}\t{c}', missing="")
            + "!series_matrix_table_end\n",
            three,
            "GEO series matrix",
        ),
        "GEO sample table": (
            "^SAMPLE = S1\n!Sample_title = x\n#ID_REF = \n#VALUE = Average Beta\n"
            "!sample_table_begin\nID_REF\tDetection Pval\tVALUE\n"
            + rows("{id}\t0.001\t{a}", missing="null")
            + "!sample_table_end\n",
            ["S1"],
            "GEO sample table",
        ),
        "index columns": (
            ",Unnamed: 0,ID_REF,S1,S2,S3\n" + rows("{n},{n},{id},{a},{b},{c}"),
            three,
            "table",
        ),
        "p-value columns": (
            "ID_REF S1 S1_pval S2 S2_pval\n" + rows("{id} {a} <1E-16 {b} 0.002"),
            ["S1", "S2"],
            "table",
        ),
        "intensity pairs": (
            "\tID_REF"
            + "".join(
                f"\t{s} Unmethylated signal\t{s} Methylated signal\t{s} Detection Pval"
                for s in three
            )
            + f"\n{signals}",
            three,
            "table",
        ),
        "GenomeStudio": (
            "[Header]\nGSGX Version\t1.9.0\n[Sample Methylation Profile]\nTargetID"
            + "".join(f"\t{s}.AVG_Beta\t{s}.Intensity\t{s}.Detection Pval" for s in three[:2])
            + "\tCHR\tUCSC_REFGENE_NAME\n"
            + rows("{id}\t{a}\t9{n}\t0\t{b}\t8{n}\t0\t16\tRBL2")
            + f"[Control Probe Profile]\nTargetID\tProbeID\n{table.probes[0]}\t7\n",
            ["S1", "S2"],
            "GenomeStudio report",
        ),
        "Xena": ("sample\tS1\tS2\tS3\n" + rows("{id}\t{a}\t{b}\t{c}"), three, "table"),
        "write.table": ('"S1" "S2" "S3"\n' + rows('"{id}" {a} {b} {c}'), three, "R write.table"),
        "write.csv": ('"","S1","S2","S3"\n' + rows('"{id}",{a},{b},{c}'), three, "table"),
        "one column": ("IlmnID,Beta\n" + rows("{id},{a}"), [None], "table"),
        "samples in rows": (
            ",".join(["sample", *table.probes]) + "\n" + "".join(turned),
            three,
            "samples in rows",
        ),
    }


def read(content, *, probes=None, name=None, scale=None, **limits):
    content = content.encode() if isinstance(content, str) else content
    options = ReadOptions(
        probes=probes and ProbeSet(probes), scale=scale, budget=Budget(Limits(**limits))
    )
    return joined(list(read_files(Source(io.BytesIO(content), name), options)))


def assert_reads(content, table, sample_ids, **options):
    """Both when every probe is read, and when the fast path drops most."""
    for step in (1, 7):
        probes = table.probes[::step]
        profiles = read(content, probes=probes if step > 1 else None, **options)

        assert profiles.sample_ids == sample_ids
        assert profiles.probe_ids == probes
        assert profiles.origin.n_cpgs == len(table.probes)
        assert_allclose(profiles.betas.T, table.betas[::step, : len(sample_ids)], atol=1e-6)
    return profiles


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
