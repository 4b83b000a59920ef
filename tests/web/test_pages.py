"""What the pages hold, without a browser."""

import pytest

from service.access.keys import create_key
from service.log.database import writing
from tests.render.readers import Html
from tests.sequences.builders import KRAS


def fasta(names, bases=KRAS):
    return "".join(f">{name}\n{bases}\n" for name in names)


def client(http, name, scopes=("submit", "read")):
    with writing(http.app.state.runtime.engine) as connection:
        return {"Authorization": f"Bearer {create_key(connection, name, scopes)}"}


def test_the_log_is_paged_newest_first_and_keeps_its_search(http):
    lab = client(http, "pages")
    names = [f"case-{n}" for n in range(60)]
    http.post("/v1/sequences", content=fasta(names) + fasta(["case-x"], KRAS[:99]), headers=lab)
    seen, links = [], ["log?status=called&sample_id="]
    while links:
        page = Html(http.get(links[0], headers=lab).content)
        seen.append([piece for piece in page.pieces if piece.startswith("case-")])
        links = [link["href"] for link in page.all("a") if link.get("rel") == "next"]
    assert seen == [names[:9:-1], names[9::-1]]
    assert "case-" not in http.get("/log", headers=client(http, "another")).text


def test_a_bad_search_is_explained_in_the_apis_words(http):
    response = http.get("/log?since=soon")
    assert response.status_code == 422
    assert http.get("/v1/predictions?since=soon").json()["detail"] in Html(response.content).text


def test_a_search_stays_text(http):
    text = '"><script>'
    page = Html(http.get("/log", params={"sample_id": text, "model": text}).content)
    assert not page.all("script")
    assert page.all("input")[0]["value"] == text


def test_many_results_lead_to_the_log(http):
    response = http.post("/", content=fasta((f"many-{n}" for n in range(302)), KRAS[:60]))
    assert "2 more results are in the log" in Html(response.content).text


def test_model_cards_give_limits_and_the_record_in_use(http):
    lab = client(http, "cards")
    content = fasta(["A1", "A2", "A3"]) + fasta(["A4"], KRAS[:189])
    answers = http.post("/v1/sequences", content=content, headers=lab).json()["predictions"]
    for answer, diagnosis in zip(answers, ["Normal", "KRAS Deletion"], strict=False):
        url = f"/v1/predictions/{answer['id']}/feedback"
        http.post(url, json={"diagnosis": diagnosis}, headers=lab).raise_for_status()
    text = Html(http.get("/models", headers=lab).content).text
    assert " 4 25.0% 83.3% 2 50.0% " in text
    for card in http.get("/v1/models").json()["models"]:
        assert [limit for limit in card["limitations"] if limit not in text] == []


@pytest.mark.parametrize("path", ["/", "/log", "/models"])
def test_without_a_key_there_is_only_the_sign_in_form(http, path):
    page = Html(http.get(path, headers={"Authorization": ""}).content)
    assert [form["action"] for form in page.all("form")] == ["sign-in"]
    assert "malignancy" not in page.text


def test_a_keys_scopes_hold_on_the_page(http):
    refused = http.get("/log", headers=client(http, "writer", ["submit"]))
    assert refused.status_code == 403
    assert "lacks the scope read" in refused.text
    assert http.post("/", content=KRAS, headers=client(http, "reader", ["read"])).status_code == 403
