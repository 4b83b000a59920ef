import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oncoserve.errors import InputError, LimitError
from tests.profiles.layouts import assert_reads, make_table, read

TABLE = make_table(3000)  # Large enough for the fast path.
BETAS = dict(zip(TABLE.probes, TABLE.betas[:, 0].tolist(), strict=True))
TEXT = json.dumps({"sample_id": "S1", "betas": BETAS})
PROBE = TABLE.probes[1500]
PAIR = f'"{PROBE}": {BETAS[PROBE]}'
FEW = json.dumps({"betas": {probe: BETAS[probe] for probe in TABLE.probes[1490:1510]}})


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("NaN", "null"),
        TEXT.replace("NaN", '"NA"').replace("cg", "CG"),
        TEXT.replace(" ", ""),
        TEXT.replace(":", " :"),
        TEXT.replace('"cg0', '"\\u0063g0'),
        json.dumps([{"betas": BETAS, "sample_id": "S1"}], indent=4).encode("utf-16"),
        json.dumps({"sample_id": "S1", "betas": {'a, "b": {': "}", **BETAS}}),
        json.dumps(
            {"sample_id": "S1", "betas": {p: str(b).replace(".", ",") for p, b in BETAS.items()}}
        ),
    ],
    ids=range(9),
)
def test_json_however_written_gives_the_table(text):
    assert_reads(text, TABLE, ["S1"])


def test_samples_may_have_different_probes():
    profiles = read(
        '[{"sample_id": 1E5, "betas": {"cg00000001": 0.5}},'
        ' {"sample_id": "007", "betas": {"cg00000002_TC21": 1, "cg00000002_BC11": 0}}]'
    )

    assert profiles.sample_ids == ["1E5", "007"]
    assert_array_equal(profiles.betas, [[0.5, np.nan], [np.nan, 0.5]])


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-1e9, 1e9)
    | st.text('é"\\{]:,\n', max_size=5),
    lambda values: (
        st.lists(values, max_size=3)
        | st.dictionaries(st.sampled_from(["betas", "}", PROBE]), values)
    ),
    max_leaves=8,
)


@settings(max_examples=60)
@given(value=JSON_VALUES, indent=st.sampled_from([None, 1]))
def test_metadata_comes_back_as_it_was_sent(value, indent):
    sample = {"metadata": {"a": value}, "order_id": 77, "betas": {PROBE: 0.25}}

    profiles = read(json.dumps(sample, indent=indent))

    [order] = profiles.orders
    assert (order.order_id, json.dumps(order.metadata)) == ("77", json.dumps({"a": value}))
    assert profiles.betas.tolist() == [[0.25]]


@pytest.mark.parametrize("text", [TEXT, FEW], ids=["many", "few"])
@pytest.mark.parametrize("probes", [None, [PROBE]])
@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (f'"{PROBE}": "high"', "'high' is not a number"),
        (f'"{PROBE}": true', "'true' is not a number"),
        (f'"{PROBE}": false', "'false' is not a number"),
        (f'"{PROBE}": 1{"0" * 400}', "is inf, and a beta"),
        (f'"{PROBE}": 1e99', "is inf, and a beta"),
        (f'"{PROBE}": [0.5]', "is not a number"),
        (f'"cg99999999": {{{PAIR}}}', "is not a number"),
        (f'"{PROBE}": 0.5x', "not valid at column"),
        (f'"{PROBE}": 0,5', "not valid at column"),
        (f'"cg99999999": 1 {PAIR}', "not valid at column"),
        (f'{PAIR}, "{PROBE}": 0.01', "given twice"),
    ],
)
def test_a_bad_value_among_others(pair, cause, probes, text):
    with pytest.raises(InputError, match=cause):
        read(text.replace(PAIR, pair), probes=probes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT[:-900], "cut off"),
        (f"{TEXT}\n{TEXT}", "Line 2: .*several samples in a list"),
        ('{"sampleid": "S1", "betas": {}}', "unknown or repeated field 'sampleid'"),
        ('{"betas": {}, "betas": {}}', "repeated"),
        ('{"sample_id": "S1"}', "no betas"),
        ('{"betas": [0.5]}', "must be an object"),
        ('{"sample_id": ["S1"], "betas": {}}', "must be text"),
        ('{"sample_id": "\\ud800", "betas": {}}', "not UTF-8"),
        ('{"sample_id": "\\x", "betas": {}}', "bad escape"),
        ('{"order_id": "", "betas": {}}', "order_id is not valid"),
        ('{"metadata": 3, "betas": {}}', "metadata is not valid"),
        ('{"metadata": {"a": NaN}, "betas": {}}', "metadata is not valid"),
        ('{"metadata": {"a": "\\ud800"}, "betas": {}}', "metadata is not valid"),
        ('{"metadata": {"a": "%s"}, "betas": {}}' % ("x" * 9000), "over 8192 bytes"),
        (f"```json\n{FEW}\n```", "Line 2: JSON starts here"),
        (f"// exported\n{FEW}", "Line 2: JSON starts here"),
        ("[]", "A sample is"),
        ("[" * 100_000, "A sample is"),
    ],
    ids=lambda value: value[:24],
)
def test_the_message_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_depth_has_a_limit():
    def nested(depth):
        return '{"betas": {}, "metadata": ' + '{"a":' * depth + "1" + "}" * (depth + 1)

    assert read(nested(32)).orders[0].metadata
    with pytest.raises(LimitError, match="nested over 32 deep"):
        read(nested(33))
