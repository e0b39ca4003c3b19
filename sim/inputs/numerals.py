"""Numbers as people type them: with a decimal comma, digit groups or a typographic minus."""

import re

NUMERAL = r"[-+−]?(?:\d(?:[\d.,_]|[\s'’](?=\d{3}(?!\d)))*|[.,]\d+)(?:[eE][-+−]?\d+)?"

_GROUP_MARKS = re.compile(r"(?<=\d)[_\s'’](?=\d{3}(?!\d))")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def plain_numeral(text: str, decimal_mark: str) -> str | None:
    """`text` as Python writes it, or None if it is no number with that decimal mark."""
    text = _GROUP_MARKS.sub("", text.strip().replace("−", "-"))
    group_mark = "," if decimal_mark == "." else "."
    if group_mark in text:
        if not _GROUPED[decimal_mark].fullmatch(text):
            return None
        text = text.replace(group_mark, "")
    text = text.replace(decimal_mark, ".")
    return text if _PLAIN.fullmatch(text) else None


def two_readings(text: str, with_point: str, with_comma: str) -> str:
    """The message for a numeral that is a different number under each decimal mark."""
    return (
        f"{text!r} could be {with_point} or {with_comma}; "
        "write it with a decimal point and no thousands separator"
    )
