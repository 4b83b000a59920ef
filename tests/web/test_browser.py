"""The web page, in Chromium, against a real server."""

import pytest
from playwright.sync_api import expect

from oncoserve.registry import EXAMPLE_PROFILE
from tests.render.cases import AWKWARD_IDS
from tests.render.readers import pdf_page
from tests.sequences.builders import KRAS, TP53, mutate

G12C = mutate(KRAS, "c.34G>T")
BROKEN = "cg00027083\t0.5\ncg00117172\t0.4\ncg00282347\thigh\n"


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def rows(page):
    return page.locator(".results li")


def tab_to(page, target):
    for _ in range(30):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def test_signing_in_and_out(visitor, server):
    visitor.goto("/")
    for key in ("wrong", server.key):
        visitor.get_by_label("Key").fill(key)
        visitor.keyboard.press("Enter")
        if key == "wrong":
            expect(visitor.get_by_role("alert")).to_have_text("This key is unknown or revoked.")
    visitor.get_by_role("button", name="Sign out").click()
    expect(visitor.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_example_in_one_click_and_its_report(page):
    page.get_by_role("button", name="Synthetic tumour").click()
    expect(rows(page).first).to_contain_text("synthetic_tumour")
    expect(rows(page).filter(has_text="pan-cancer").locator("mark")).to_have_text(
        "assumes a tumour"
    )
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Report of autoencoder").click()
    report = opened.value
    expect(report.get_by_role("img")).to_have_count(4)
    pdf_page(report.pdf(prefer_css_page_size=True))  # It prints on one page.

    page.get_by_role("button", name="KRAS G12C").click()
    expect(rows(page).first).to_contain_text("c.34G>T p.(Gly12Cys)")


def test_a_bad_file_among_many_is_named_in_the_apis_words(page, server):
    files = [
        file("P1.txt", EXAMPLE_PROFILE.read_text()),
        file("P2.txt", BROKEN),
        file("P3.fa", TP53),
    ]
    page.set_input_files("#files", files)
    expect(page.get_by_role("status")).to_have_text("2 of 3 files were answered.")
    refusal = server.http.post("/v1/profiles", files={"file": ("P2.txt", BROKEN)})
    expect(page.locator("#upload").get_by_role("alert")).to_have_text(refusal.json()["detail"])
    assert list(dict.fromkeys(page.locator(".who strong").all_inner_texts())) == ["P1", "P3"]


def test_a_dropped_file_shows_progress_and_then_a_no_call(page):
    held = []
    page.route("/", lambda route: held.append(route))
    transfer = page.evaluate_handle(
        "s => { const t = new DataTransfer(); t.items.add(new File([s], 'D1.fa')); return t }",
        KRAS[:300],
    )
    with page.expect_request("/"):
        page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("D1.fa")
    held[0].continue_()
    expect(rows(page)).to_contain_text("No call: only part of the gene was read")
    expect(page.get_by_role("progressbar")).to_be_hidden()


def test_a_lost_connection_is_said_and_the_text_is_kept(page):
    page.route("/", lambda route: route.abort())
    page.get_by_label("paste a sequence").fill(G12C)
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_role("alert")).to_contain_text("the connection was lost")
    expect(page.get_by_label("paste a sequence")).to_have_value(G12C)


def test_an_order_goes_with_one_sample_only(page, server):
    page.get_by_text("Order and options").click()
    page.get_by_label("Accession").fill("A-77")
    page.get_by_role("button", name="KRAS G12C").click()
    expect(rows(page)).to_have_count(1)
    page.set_input_files("#files", [file("O1.fa", KRAS), file("O2.fa", G12C)])
    expect(page.get_by_role("alert")).to_contain_text("accession is for one sample")
    expect(page.get_by_label("Accession")).to_have_value("A-77")
    for count, name in [(2, "O1.fa"), (3, "O2.fa")]:
        page.set_input_files("#files", file(name, KRAS))
        expect(rows(page)).to_have_count(count)
    logged = server.http.get("/v1/predictions?accession=A-77").json()["predictions"]
    assert [prediction["sample_id"] for prediction in logged] == ["O1"]


def test_a_sheet_gives_each_file_its_order(page):
    page.get_by_text("Order and options").click()
    page.set_input_files("#sheet", file("orders.csv", "sample_id,accession\nB1,A-1\nB2,A-2\n"))
    page.set_input_files("#files", [file("B1.fa", KRAS), file("B2.fa", G12C)])
    expect(rows(page).locator("bdi")).to_have_text(["A-1", "A-2"])


def test_the_keyboard_alone_classifies_and_finds_an_awkward_id(page):
    text = AWKWARD_IDS[0]
    with page.expect_file_chooser():
        tab_to(page, page.locator("#files"))
        page.keyboard.press("Space")
    tab_to(page, page.get_by_label("paste a sequence"))
    page.keyboard.insert_text(G12C)
    tab_to(page, page.locator("summary"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("Sample id"))
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Results")).to_be_focused()
    expect(page.locator(".who strong")).to_have_text(text)
    tab_to(page, page.get_by_role("link", name="HL7"))
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    assert started.value.suggested_filename.endswith(".hl7")

    page.goto("/log")
    tab_to(page, page.get_by_label("Sample id"))
    page.keyboard.insert_text(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".who strong")).to_have_text(text)


def test_nothing_overflows_a_narrow_screen(page, server):
    paths = ["/", "/log", "/models"]
    for kind, content in [("profiles", EXAMPLE_PROFILE.read_text()), ("sequences", G12C)]:
        answer = server.http.post(f"/v1/{kind}", content=content, params={"sample_id": "W" * 100})
        paths.append(f"/v1/predictions/{answer.json()['predictions'][0]['id']}/report.html")
    page.set_viewport_size({"width": 320, "height": 640})
    for path in paths:
        assert page.goto(path).ok
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path


def test_an_upload_needs_no_script(browser, server):
    with browser.new_context(base_url=server.url, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"/sign-in?key={server.key}")
        page.set_input_files("#files", file("N1.fa", G12C))
        page.get_by_role("button", name="Classify").click()
        expect(rows(page)).to_contain_text("KRAS Substitution")


def test_the_api_docs_load_from_this_host_alone(page):
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/report.pdf")).to_be_visible()
