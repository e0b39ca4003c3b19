import json

import pytest

from sim.graphs.files import graph_reading, read_graph
from sim.graphs.graph import MOST_STEPS, Graph
from sim.inputs.errors import InputError

DOT = """\
// ./daggen -n 3 --dot
digraph G {
  1 [size="3000", alpha="0.10"]
  1 -> 3 [size ="16"]
  1 -> 2 [size ="4"]
  3 [size="500", alpha="0.05"]
  2 [size="70", alpha="0.00"]
  2 -> 3 [size ="2"]
}
"""
SIZES = {"raw": 100, "table": 7, "left": 20, "right": 30, "log": 5, "answer": 9}
TASKS = [  # Name, seconds, parents, files read, files written.
    ("merge", 0.5, ["work"], ["left", "right", "table"], ["answer"]),
    ("split", 2, [], ["raw"], ["left", "log"]),
    ("work", 1, ["split"], ["left"], ["right"]),
]


def workflow(version):
    if version == "1.4":
        tasks = [
            {
                "name": name,
                "id": f"ID{index}",
                "runtimeInSeconds": seconds,
                "parents": parents,
                "files": [
                    {"name": file, "sizeInBytes": SIZES[file], "link": link}
                    for link, files in (("input", reads), ("output", writes))
                    for file in files
                ],
            }
            for index, (name, seconds, parents, reads, writes) in enumerate(TASKS)
        ]
        return json.dumps({"schemaVersion": version, "workflow": {"tasks": tasks}}, indent=1)
    tasks = [
        {"name": "job", "id": name, "parents": parents, "inputFiles": reads, "outputFiles": writes}
        for name, _, parents, reads, writes in TASKS
    ]
    files = [{"id": name, "sizeInBytes": size} for name, size in SIZES.items()]
    runs = [{"id": name, "runtimeInSeconds": seconds} for name, seconds, *_ in TASKS]
    parts = {"specification": {"tasks": tasks, "files": files}, "execution": {"tasks": runs}}
    return json.dumps({"schemaVersion": version, "workflow": parts})


def saved(folder, text):
    (folder / "graph").write_bytes(text.encode())
    return folder / "graph"


@pytest.mark.parametrize(
    "text",
    [
        DOT,
        "\ufeff" + DOT.replace("\n", ";\r\n").replace("{;", "{").replace("};", "}"),
        DOT.replace("}", '  2 -> 3 [size ="2"]\n}'),
        'strict DiGraph "g" { rankdir=LR; graph [size="7,7"] /* 9 -> 1 */ node [size=500]\n'
        '"1" [label="a \\"]\\" b"][Size=3e+3] 3 2 [size=70.0] edge [size=2] 2->3\n'
        "1->2 [size=4] 1->3 [size=16] } # the end",
    ],
)
def test_a_dot_file_gives_flops_as_cycles_and_bytes_as_bits(tmp_path, text):
    edges = ((0, 1, 32), (0, 2, 128), (1, 2, 16))
    expected = Graph(("1", "2", "3"), (3000, 70, 500), edges, (0, 0, 0), (0, 0, 0))
    assert read_graph(saved(tmp_path, text), reference_hz=5) == expected


@pytest.mark.parametrize("version", ["1.4", "1.5", "1.6"])
def test_a_workflows_files_travel_from_writer_to_reader(tmp_path, version):
    path = saved(tmp_path, workflow(version))
    assert read_graph(path, 2e9) == Graph(
        names=("split", "work", "merge"),
        cycles=(4e9, 2e9, 1e9),
        edges=((0, 1, 160), (0, 2, 160), (1, 2, 240)),
        inputs=(800, 0, 56),
        results=(0, 0, 72),
    )
    lines = dict(graph_reading(path).lines())
    assert lines["read as"] == f"WfFormat {version}, 3 steps"
    assert "1 edge added" in lines["note"] and "1 file of earlier steps" in lines["note"]


def test_a_file_is_parsed_once_until_it_changes(tmp_path):
    path = saved(tmp_path, DOT)
    assert read_graph(path) is read_graph(path)
    assert read_graph(saved(tmp_path, DOT.replace("3000", "30"))).cycles[0] == 30


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (DOT, "1 -> 3", "3 -> 1", "cycle: 1 -> 2 -> 3 -> 1"),
        (DOT, "2 -> 3", "2 -> 4", ":8: unknown step '4'"),
        (DOT, 'size="70", ', "", ":7: step '2' needs a size"),
        (DOT, '"70"', '"-70"', ":7: size must be a plain number"),
        (DOT, '"70"', '"1,500"', ":7: size must be a plain number"),
        (DOT, '"70"', '"1e999"', "too large"),
        (DOT, "2 [", "1 [", ":7: step '1' is given twice"),
        (DOT, "2 -> 3", "1 -> 3", ":8: the edge 1 -> 3 is given twice"),
        (DOT, "}", "", "expected '}', got the end of the file"),
        (DOT, "}", "} digraph H {}", ":9: .*expected the end of the file"),
        (DOT, "digraph", "graph", ":2: the edges need directions"),
        (DOT, "2 -> 3", "subgraph { 2 }", ":8: subgraphs are not read"),
        ("NODE_COUNT 7\n", "", "", "--dot"),
        ('<?xml version="1.0"?><adag/>', "", "", "is XML .* not read here"),
        ("a,b\n1,2\n", "", "", "holds no graph"),
        ("", "", "", "is empty"),
        ('{"nodes": []}', "", "", "no schemaVersion"),
        (workflow("1.4"), '"1.4"', '"1.3"', "schemaVersion: .*migrate"),
        (workflow("1.4"), '"work",', '"work"', r":\d+: not valid JSON"),
        (workflow("1.4"), '"runtimeInSeconds": 2', '"runtime": 2', r"tasks\.1\.runtimeInSeconds"),
        (workflow("1.5"), '["split"]', '["spilt"]', r"tasks\.2\.parents: .*did you mean 'split'"),
        (workflow("1.5"), '["raw"]', '["row"]', r"tasks\.1\.inputFiles: unknown file"),
        (workflow("1.5"), '"parents": []', '"parents": ["merge"]', "cycle: merge -> split"),
        (workflow("1.5"), '"job", "id": "work"', '"job", "id": "split"', "two steps are named"),
        (workflow("1.5"), '"id": "work", "run', '"id": "w", "run', "'work' has no runtime"),
        (workflow("1.5"), '"execution"', '"other"', "workflow.execution: is required"),
        (workflow("1.5"), ": 100", ": -100", r"files\.0\.sizeInBytes: must be at least 0"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_blamed_by_place(tmp_path, text, old, new, message):
    with pytest.raises(InputError, match=message):
        read_graph(saved(tmp_path, text.replace(old, new)))


def test_oversized_graphs_are_refused(tmp_path):
    steps = range(MOST_STEPS + 1)
    dot = "digraph {" + " ".join(f"{step} [size=1]" for step in steps) + "}"
    tasks = json.dumps({"schemaVersion": "1.4", "workflow": {"tasks": [{} for _ in steps]}})
    for text in (dot, tasks):
        with pytest.raises(InputError, match="limit of 10,000 steps"):
            read_graph(saved(tmp_path, text))
