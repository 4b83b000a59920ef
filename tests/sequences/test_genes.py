"""`oncoserve genes`, with a stand-in for NCBI's EFetch on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from oncoserve.sequences.panel import PANEL
from tests.sequences.builders import (
    KRAS,
    SHIPPED,
    answer,
    genbank,
    genomic,
    mutate,
    names,
    random_bases,
    random_cds,
    reverse,
)

OWN = random_cds(900, seed=5)
# Random stand-ins of the right lengths, for the genes that do not ship.
CDS = {
    gene: SHIPPED[gene].cds if gene in SHIPPED else random_cds(entry.cds_length, gene)
    for gene, entry in PANEL.items()
}


@pytest.fixture
def add(command, tmp_path):
    def run(text, *options, fails=False):
        (tmp_path / "genes.txt").write_text(text)
        return command("genes", "add", tmp_path / "genes.txt", *options, fails=fails)

    return run


@pytest.fixture
def efetch():
    """Answers `db=nuccore&id=A,B&rettype=gb&retmode=text` with the records that it has."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            server.queries.append(query)
            is_valid = (query["db"], query["rettype"], query["retmode"]) == (
                "nuccore",
                "gb",
                "text",
            )
            self.send_response(server.status if is_valid else 400)
            self.end_headers()
            found = (server.records.get(accession, "") for accession in query["id"].split(","))
            self.wfile.write("\n".join(found).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/entrez/eutils/efetch.fcgi"
        server.status, server.queries = 200, []
        server.records = {
            entry.accession: genbank(gene, entry.accession, CDS[gene], junctions=[150, 300])
            for gene, entry in PANEL.items()
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def installed(command):
    return {row.split()[0] for row in command("genes", "list").splitlines() if " installed " in row}


def test_fetch_installs_all_ten_with_their_exons_in_one_request(command, efetch, home):
    assert installed(command) == {"TP53", "KRAS", "CDKN2A"}

    command("genes", "fetch", "--url", efetch.url)

    assert installed(command) == set(PANEL)
    assert [query["tool"] for query in efetch.queries] == ["oncoserve"]
    prediction = answer(genomic(CDS["ZNF521"], [150, 300]), home=home)
    assert (prediction.label, prediction.transcript) == ("Normal", "NM_015461.3")
    assert json.loads((home / "genes" / "EGFR.json").read_text())["junctions"] == [150, 300]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("", "EGFR NM_005228.5"),
        (genbank("EGFR", "NM_005228.4", CDS["EGFR"]), "NM_005228.4"),
        (genbank("EGFR", "NM_005228.5", CDS["EGFR"][:300] + CDS["EGFR"][303:]), "3633"),
        (genbank("EGFR", "NM_005228.5", mutate(CDS["EGFR"], "c.301_303delinsTAA")), "codon 101"),
        (genbank("EGFR", "NM_005228.5", CDS["EGFR"])[:-900], "cut off"),
        ("Error: Failed to understand id\n", "LOCUS"),
    ],
    ids=["missing", "version", "length", "frame", "cut off", "error text"],
)
def test_fetch_installs_nothing_from_a_wrong_answer(command, efetch, record, cause):
    efetch.records["NM_005228.5"] = record

    assert cause in command("genes", "fetch", "--url", efetch.url, fails=True)
    assert len(installed(command)) == 3


def test_fetch_that_is_refused_points_to_the_offline_way(command, efetch):
    efetch.status = 429

    error = command("genes", "fetch", "--url", efetch.url, fails=True)

    assert "429" in error
    assert "oncoserve genes add" in error


def test_own_gene_gets_exact_calls_and_no_network_with_no_restart(add, home):
    read = reverse(mutate(OWN, "c.301_303delinsTAA"))
    assert answer(read, home=home).reason == "unknown_gene"

    add(f">MINE NM_999999.1\n{OWN.lower()}\n")

    prediction = answer(read, home=home)
    assert (prediction.label, prediction.transcript) == ("MINE Substitution", "NM_999999.1")
    assert (prediction.variants[0].consequence, prediction.network) == ("stop_gained", None)


def test_gene_with_unknown_exons_is_spliced_and_refuses_large_deletions(add, home):
    add(f">MINE\n{OWN}\n")

    assert answer(genomic(OWN, [200, 450]), home=home).label == "Normal"
    assert answer(OWN[:200] + OWN[450:], home=home).reason == "other_isoform"
    stop_lost = answer(random_bases(50) + mutate(OWN, "c.898T>C") + "GG", home=home)
    assert stop_lost.variants[0].hgvs_p == "p.(Ter300ArgextTer?)"


def test_adding_a_shipped_gene_again_keeps_its_exons(add, home):
    assert "unchanged" in add(f">kras\n{KRAS}\n")
    assert answer(KRAS[:290] + KRAS[450:], home=home).transcript == "NM_004985.5"


def test_sample_takes_a_references_place_only_on_request(add, home):
    g12c = mutate(KRAS, "c.34G>T")

    assert "--replace" in add(f">KRAS\n{g12c}\n", fails=True)
    assert "too like KRAS" in add(f">S1\n{g12c}\n", fails=True)
    add(f">KRAS\n{g12c}\n", "--replace")

    prediction = answer(KRAS, home=home)
    assert names(prediction) == ["c.34T>G"]
    assert any("trained on" in note for note in prediction.qc.notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f">../../evil\n{OWN}", "no gene symbol"),
        (f">NM_999999.1 some gene\n{OWN}", "gene's symbol"),
        (f">A1\nGCC{OWN}", "from ATG"),
        (f">A1\n{OWN[:99]}N{OWN[100:]}", "ambiguous"),
        (f">A1\n{OWN}\n>A1\n{CDS['STK11']}", "2 times"),
        (f">A1\n{OWN}\n>EGFR\n{CDS['STK11']}", "3633"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_reference_file_installs_nothing(add, home, text, cause):
    assert cause in add(text, fails=True)
    assert not list(home.parent.rglob("*.json"))
