"""Text in whatever encoding it was saved."""

import codecs
import re

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_CHARSET = re.compile(rb"<meta[^>]{0,200}?charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x19]")
_LEGACY = ["gb18030", "big5", "cp932", "euc_jp", "cp949", "cp1251", "koi8_r", "cp1253", "cp1256"]


def decode_any(raw: bytes) -> str:
    """Like `files.decode`, but it tells legacy encodings apart, and refuses binary data."""
    text = raw.decode(encoding_of(raw), errors="replace").removeprefix("\ufeff")
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(raw: bytes) -> str:
    """A codec that keeps any byte-order mark, so that the text encodes back to the same bytes."""
    for mark, name in _MARKS.items():
        if raw.startswith(mark):
            return name
    sample = raw[:65536]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if (even + odd) * 4 > len(sample) and min(even, odd) * 10 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    # An export may leave a stray NUL in text, but not other control characters with it.
    if even + odd and ((even + odd) * 10 > len(sample) or _CONTROLS.search(sample)):
        raise ValueError("it is not text")
    for name in ("utf-8", *(found.decode() for found in _CHARSET.findall(sample)[:1])):
        try:
            raw.decode(name)
            return name
        except (LookupError, UnicodeError):
            pass
    return _guess(raw)


def _guess(raw: bytes) -> str:
    # Western text has its accents few and scattered. Detectors mistake it when it is short.
    sample = raw[: 1 << 20]
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(runs) * 5 < len(sample) * 2 and sum(n for n in runs if n > 3) * 4 <= sum(runs):
        return "cp1252"
    import charset_normalizer

    best = charset_normalizer.from_bytes(raw, cp_isolation=_LEGACY).best()
    if best is None:
        raise ValueError("its encoding is not recognised; save it as UTF-8")
    return best.encoding
