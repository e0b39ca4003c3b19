"""Comparing and ordering the names in users' files."""

import re
import unicodedata


def same_name(text: str) -> str:
    """One spelling for all names that differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def natural_order(name: str) -> tuple[str, str]:
    """A key that sorts `uav-2` before `uav-10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), same_name(name)), name
