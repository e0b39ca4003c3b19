"""Naming the formats that are not read, so that nobody hunts for a fault in a sound file."""

import re
from pathlib import Path

from sim.inputs.errors import InputError

_AS_CSV = "export it as CSV"
_BINARY = {
    rb"ULog\x01": ("a PX4 ULog", "convert it with ulog2csv"),
    rb"\xa3\x95\x80": ("an ArduPilot log", "convert it with mavlogdump.py --format csv"),
    rb"PAR1\x15": ("a Parquet file", _AS_CSV),
    rb"ARROW1\0": ("an Arrow file", _AS_CSV),
    rb"\x89HDF|CDF[\x01\x02]": ("an HDF5 or NetCDF file", _AS_CSV),
    rb"MATLAB \d\.\d MAT-file": ("a MATLAB file", _AS_CSV),
    rb"\x93NUMPY": ("a NumPy array", _AS_CSV),
    rb"#ROSBAG|\x89MCAP": ("a ROS bag", _AS_CSV),
    rb"SQLite format 3": ("an SQLite database", _AS_CSV),
    rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\n\r\r\n.{4}M<": ("a packet capture", _AS_CSV),
    rb"\0\0\x27\x0a": ("a shapefile", _AS_CSV),
    rb"[\x0c\x0e].{7}\.FIT": ("a FIT file", "export it as GPX"),
    rb"\xd0\xcf\x11\xe0": ("an Excel workbook", _AS_CSV),
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": ("a 7z, RAR or Zstandard archive", "unpack it"),
    rb".{257}ustar[\0 ]": ("a tar archive", "unpack it"),
}
_TEXT = {
    r'\{.*?"(FeatureCollection|coordinates)"': "GeoJSON",
    r'\{\s*"|\[\s*[{\[]': "JSON",
    r"<.*?<kml\b|<kml\b": "KML",
    r"<.*?<TrainingCenterDatabase": "TCX",
    r"<!doctype html|<html": "a web page",
    r"<\?xml|<\w+[^<>]*>\s*<": "XML of another kind",
    r"[$!](G[A-Z]{4}|AIVD[MO]),": "NMEA",
    r"(#[^\n]*\n\s*)*\$(node_|ns_)": "an ns-2 movement file",
    r"FMT, ?128,": "an ArduPilot log",
    r"QGC WPL": "a mission",
    r"version https://git-lfs": "a Git LFS pointer, not the file itself",
}


def refuse_binary_format(raw: bytes, path: Path) -> None:
    for start, (name, advice) in _BINARY.items():
        if re.match(start, raw, re.DOTALL):
            raise InputError(f"is {name}, a format that is not read; {advice}", file=path)


def refuse_other_format(text: str, path: Path, wanted: str) -> None:
    """Raise if `text` is in a known format other than a table. `wanted` says what is read."""
    for start, name in _TEXT.items():
        if re.match(start, text[:2000].lstrip(), re.DOTALL | re.IGNORECASE):
            raise InputError(f"is {name}, a format that is not read here; give {wanted}", file=path)


def check_xml(text: str, path: Path, most_bytes: int) -> None:
    """Refuse XML that is too long, or whose entities could expand without bound."""
    if len(text) > most_bytes:
        raise InputError(f"is larger than the limit of {most_bytes / 1e6:g} MB", file=path)
    if "<!ENTITY" in text or "<!ATTLIST" in text:
        raise InputError("declares XML entities or defaults, which are not read", file=path)
