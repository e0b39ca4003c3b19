import csv
import math

from sim.inputs.spreadsheet import read_csv, write_csv

NAMES = ["=1+1", "+x", "-x", "@x", "\t=x", " =x", "'q", "007", "NA", 'a,"b"\nc', "é"]


def test_no_cell_starts_a_formula_and_all_read_back(tmp_path):
    path = tmp_path / "t.csv"
    write_csv(path, ["=name", "value"], [{"=name": name, "value": -0.1 - 0.2} for name in NAMES])
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(row[0].lstrip()[0] in "=+-@" for row in csv.reader(file))
    table = read_csv(path)
    assert list(table["=name"]) == NAMES
    assert list(table["value"]) == [-0.1 - 0.2] * len(NAMES)


def test_missing_values_and_text_that_looks_like_numbers(tmp_path):
    path = tmp_path / "t.csv"
    write_csv(path, ["a", "b"], [{"a": "007", "b": math.nan}, {"a": "1e3"}])
    table = read_csv(path, text=["a"])
    assert list(table["a"]) == ["007", "1e3"]
    assert table["b"].isna().all()
