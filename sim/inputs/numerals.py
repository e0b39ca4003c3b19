"""Numbers as people type them: with a decimal comma, digit groups or a typographic minus."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sim.inputs.errors import KeyProblem

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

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


def column_values(numerals: Any, prefers_commas: bool) -> "NDArray[np.float64]":
    """An Arrow column of numerals, under the decimal mark that fits them all; NaN for the rest.

    Raises a KeyProblem whose path is the row at fault.
    """
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    with suppress(pa.ArrowInvalid):
        if not prefers_commas:
            return np.array(numerals.cast(pa.float64()))
        if not pc.any(pc.match_substring(numerals, ".")).as_py():
            return np.array(pc.replace_substring(numerals, ",", ".").cast(pa.float64()))
    if not prefers_commas:  # A few cells that are no numbers at all need not slow the rest.
        is_plain = pc.match_substring_regex(numerals, f"^{_PLAIN.pattern}$")
        others = numerals.filter(pc.invert(is_plain)).unique().to_pylist()
        if not any(plain_numeral(text, mark) for text in others for mark in ".,"):
            return np.array(pc.if_else(is_plain, numerals, None).cast(pa.float64()))
    encoded = numerals.fill_null("").dictionary_encode()
    texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    both = [(plain_numeral(text, "."), plain_numeral(text, ",")) for text in texts]
    fit_points, fit_commas = (all(pair[at] for pair in both if any(pair)) for at in (0, 1))
    with_commas = fit_commas and (prefers_commas or not fit_points)
    for code, (point, comma) in enumerate(() if with_commas else both):
        if comma and (not point or (fit_commas and "," in texts[code])):
            unlike = f"{texts[code]!r} has a decimal comma, unlike other rows"
            cause = two_readings(texts[code], point, comma) if point else unlike
            raise KeyProblem((int((codes == code).argmax()),), cause)
    return np.array([pair[with_commas] or "nan" for pair in both], dtype=np.float64)[codes]
