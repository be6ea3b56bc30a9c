import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deputize.files import decode

CZECH = "Přívoz odjíždí každé ráno v osm hodin a jízdenka stojí třicet korun, děti šest."
POLISH = "Pociąg odjeżdża o ósmej, a bilet kosztuje pięć złotych. Proszę się śpieszyć."
RUSSIAN = "Паром отходит каждое утро в восемь часов."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, each) for text in (CZECH, POLISH) for each in ("cp1250", "iso8859-2")),
        *((RUSSIAN, each) for each in ("cp1251", "koi8-r", "cp866", "iso8859-5")),
        *(("Le café coûte 3 €.", each) for each in ("cp1252", "utf-8-sig", "utf-16", "utf-32")),
        ("Le café coûte 3 €.", "utf-16-be"),
        ("港口的渡轮每天早上八点出发，票价是十二元。", "gbk"),
    ],
)
def test_a_file_is_read_in_the_encoding_it_was_saved_in(text, encoding):
    assert decode(f"{text}\r\n".encode(encoding), strict=True) == f"{text}\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "é",
        pytest.param("x" * 300_000 + "é", id="a late accent"),
        "+ADw-b+AD4- ~{<:Ky2;S{#,~}",
        "\x1b[31mfailed\x1b[0m",
        "GIF89a is a format",
        '<meta charset="windows-1251">Привет',
    ],
)
def test_utf8_that_looks_like_something_else(text):
    assert decode(text.encode(), strict=True) == text


@settings(deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_any_utf8_comes_out_as_it_went_in(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    "raw", [b"\x89PNG\0\0\0\0", b"\0\1\2", random.Random(1).randbytes(4000)], ids=len
)
def test_binary_data_is_refused_only_when_asked(raw):
    assert decode(raw)
    with pytest.raises(ValueError, match="it is not text"):
        decode(raw, strict=True)
