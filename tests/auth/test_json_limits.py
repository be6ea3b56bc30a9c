import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deputize.errors import RefusedError
from deputize.hosting.json_limits import check_json

TRICKY_TEXT = st.text('[]{}",\\0123456789eNaé', max_size=24)
DOCUMENTS = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**55), 2**55)
    | st.sampled_from([2**53, 2**53 + 1, -(2**53) - 1, 10**18])
    | st.floats(allow_nan=False, allow_infinity=False)
    | TRICKY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_TEXT, inner, max_size=3),
    max_leaves=12,
)


def status(body, *, max_depth=4, max_values=1000):
    try:
        raw = body if isinstance(body, bytes) else body.encode()
        check_json(raw, max_depth=max_depth, max_values=max_values)
    except RefusedError as error:
        return error.status
    return None


def walk(value, depth=0):
    is_container = isinstance(value, dict | list)
    yield value, depth + is_container
    if is_container:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from walk(inner, depth + 1)


@given(DOCUMENTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]), st.integers(1, 4))
def test_the_scan_agrees_with_a_parser(document, encoding, max_depth):
    values, depths = zip(*walk(document), strict=True)
    changed = any(type(value) is int and int(float(value)) != value for value in values)
    expected = 413 if max(depths) > max_depth else 400 if changed else None
    body = json.dumps(document, ensure_ascii=False).encode(encoding)
    assert status(body, max_depth=max_depth) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("[9007199254740992]", None),
        ("[9007199254740993]", 400),
        ('["9007199254740993", 0.12345678901234567890]', None),
        ('{"jsonrpc": "2.0", "id": 9007199254740993}', None),
        ('{"jsonrpc": "2.0", "id": 1, "params": {"id": 9007199254740993}}', 400),
        ('{"id": 9007199254740993}', 400),
        ('{"jsonrpc": "2.0", "id": NaN}', 400),
        pytest.param(f'{{"jsonrpc": "2.0", "id": {"9" * 5000}}}', 400, id="endless id"),
        ("[1e999]", 400),
        (r'["\ud83d\ude00", "\\ud800", "한"]', None),
        (r'["\ud83d"]', 400),
        (r'{"\uDE00": 1}', 400),
        (b'["\xed\xa0\x80"]', 400),
        ('["\ud800"]'.encode("utf-16", "surrogatepass"), 400),
        ("[-Infinity]", 400),
        pytest.param(f"[{'1,' * 1000}1]", 413, id="many numbers"),
        pytest.param("[" + '"",' * 5000 + "1]", 413, id="many strings"),
        pytest.param(json.dumps([',"[' * 5000]), None, id="one long string"),
    ],
)
def test_limits(body, expected):
    assert status(body) == expected


@pytest.mark.parametrize("body", [b"{", b"[" * 100, b"[9007199254740993,", b"\xff\xfe\x00", b'"\\'])
def test_malformed_json_is_left_to_the_protocol(body):
    assert status(body) is None
