"""Turns a file's bytes into text."""

import codecs
import re
from contextlib import suppress
from itertools import combinations

from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.sources.spreadsheet.problems import MAX_BYTES, UnreadableError

_SAVE_AS = "Save the sheet as CSV UTF-8"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods or .numbers) or a zip archive",
    b"\xd0\xcf\x11\xe0": "an .xls workbook, or an .xlsx with a password",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
}
_WITH_BYTE_ORDER_MARK = ("utf-8-sig", "utf-16", "utf-32")
_UNICODE = (*_WITH_BYTE_ORDER_MARK, "ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_WESTERN = "cp1252"
_EAST_ASIAN = ("cp932", "euc_jis_2004", "cp949", "gb18030")
_LATIN = (_WESTERN, "cp1250", "cp1254", "cp1257", "cp1258")
_CODE_PAGES = (*_LATIN, "cp1251", "cp1253", "cp1255", "cp1256", "cp874", *_EAST_ASIAN, "big5hkscs")
# Every code page reads such a line alike, and chardet would score its English in place of the other text.
_ASCII_LINE = re.compile(rb"(?<=[\r\n])[\t -~]*[\r\n]")
# Windows writes a superset of the standard that people name.
_SUPERSETS = {"shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949", "big5": "cp950"}
_NOT_FOR_FILES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "utf-7"}
_NON_ASCII_WORD = re.compile(r"[^\s,;\"]{0,20}[^\x00-\x7f][^\s,;\"]{0,20}")
# None of these separators can be part of a double-byte character.
_WORD_BYTES = re.compile(rb'[^\s,;"/]+')


def decode(content: bytes | str, encoding: str = "") -> tuple[str, str]:
    """Returns the text and, if its encoding was a guess, a warning that says so.

    Raises UnreadableError if encodings that read the file differently tie.
    """
    # Only a command or tool that reads a file should wait for this import.
    import chardet

    given = _codec(encoding) if encoding else ""
    if len(content) > MAX_BYTES:
        raise UnreadableError(
            f"The file is over the limit of {MAX_BYTES >> 20} MiB. Split it into smaller files."
        )
    if isinstance(content, str):
        return decode(content.encode(errors="surrogatepass"), "utf-8")
    for signature, what in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise UnreadableError(f"This is {what}, not CSV. {_SAVE_AS}.")
    ranking = chardet.detect_all(
        _ASCII_LINE.sub(b"", content),
        ignore_threshold=True,
        max_bytes=MAX_BYTES,
        include_encodings=_UNICODE + _CODE_PAGES,
        compat_names=False,
    )
    scores = {found["encoding"] or "utf-8": found["confidence"] for found in ranking}
    detected, *rivals = _candidates(scores)
    # A byte-order mark is no guess, so the option does not override it.
    codec = given if given and detected not in _WITH_BYTE_ORDER_MARK else detected
    try:
        text = content.decode(codec).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        raise UnreadableError(
            f"Line {line} is not valid {codec}. {_SAVE_AS}, or give its true encoding."
        ) from None
    if given or codec in _UNICODE:
        return text, ""
    # The Latin code pages share many letters, so a Western file may rank first under another's name.
    if codec != _WESTERN and content.decode(_WESTERN, errors="replace") == text:
        return text, _guess_warning(text, _WESTERN)
    if len(tied := _read_differently(content, [codec, *rivals])) > 1:
        raise UnreadableError(_tie_message(content, tied))
    return text, _guess_warning(text, codec)


def _codec(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        name = codecs.lookup(encoding).name
        # str.encode refuses the codecs that are not for text, such as zlib.
        if name not in _NOT_FOR_FILES and "a".encode(name):
            return _SUPERSETS.get(name, name)
    raise ArgumentError(
        f"encoding: {quoted(encoding)} is not one. Examples: shift_jis, cp1251, gbk, mac_roman."
    )


def _candidates(scores: dict[str, float]) -> list[str]:
    """chardet's choice, and then the encodings that tie with it."""
    first, best = next(iter(scores)), max(scores.values())
    if first in _UNICODE:
        return [first]
    if scores.get(_WESTERN, 0) >= best * 0.9:
        # An ASCII header earns each Latin code page a score, and earns these none.
        return [_WESTERN, *(name for name in _EAST_ASIAN if scores.get(name, 0) >= best / 3)]
    margin = 0.04 if first in _LATIN else 0.02
    return [first, *(name for name in _CODE_PAGES if scores.get(name, -1) >= best - margin)]


def _read_differently(content: bytes, candidates: list[str]) -> list[str]:
    """Returns the first candidate to give each reading."""
    by_reading: dict[str, str] = {}
    for codec in candidates:
        # chardet tries the runners-up only on the start of a long file.
        with suppress(UnicodeDecodeError):
            by_reading.setdefault(content.decode(codec), codec)
    return list(by_reading.values())


def _tie_message(content: bytes, tied: list[str]) -> str:
    """Shows enough words to tell each encoding from every other."""
    words = dict.fromkeys(word[0] for word in _WORD_BYTES.finditer(content) if not word[0].isascii())
    telling = dict.fromkeys(
        next(word for word in words if word.decode(one) != word.decode(other))
        for one, other in combinations(tied, 2)
    )
    readings = (
        f"{codec} gives {', '.join(quoted(word.decode(codec), 40) for word in telling)}" for codec in tied
    )
    return (
        f"The encoding is not clear: {'; '.join(readings)}. "
        f"{_SAVE_AS}, or give its true encoding in the encoding option (--encoding)."
    )


def _guess_warning(text: str, codec: str) -> str:
    first = re.search(r"[^\x00-\x7f]", text)
    sample = first and _NON_ASCII_WORD.search(text, max(0, first.start() - 20))
    if not sample:
        return ""
    name = codec.replace("cp125", "Windows-125")
    return f"Read as {name}, which gives {sample[0]!r}. If that is wrong, give the encoding option."
