"""Graphviz dot files as DAGGEN writes them: a node's `size` is in flops, an edge's in bytes."""

import re
from itertools import pairwise
from pathlib import Path

from sim.graphs.graph import Graph, check_limits, ordered
from sim.inputs.errors import InputError, shown, unknown
from sim.inputs.reading import Reading, Skipped
from sim.inputs.text import NOT_UTF8, UNDECODED

_TOKEN = re.compile(
    r"""(?:\s|//[^\n]*|\#[^\n]*|/\*.*?\*/)*+
    (?: "(?P<quoted>(?:[^"\\]|\\.)*+)" | (?P<word>-?[\w.]+(?:(?<=\d[eE])[-+]\d+)?)
      | (?P<mark>->|--|/\*|.|$) )""",
    re.DOTALL | re.VERBOSE,
)
_SIZE = re.compile(r"\+?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_KEYWORDS = ("strict", "digraph", "graph", "subgraph", "node", "edge")
_NAME, _END = "a name", "the end of the file"


def read_dot(text: str, path: Path) -> tuple[Graph, Reading]:
    parser = _Parser(text, path)
    parser.read()
    names = list(parser.cycles)
    if not names:
        raise InputError("the graph has no steps", file=path)
    number = {name: index for index, name in enumerate(names)}
    for name, offset in parser.mentions.items():
        if name not in number:
            raise parser.error(unknown("step", name, names), offset)
    cycles = [size for size in parser.cycles.values() if size is not None]
    for name, size in parser.cycles.items():
        if size is None:
            raise parser.error(f"step {shown(name)} needs a size, in flops", parser.mentions[name])
    edges = {(number[a], number[b]): 8 * (size or 0.0) for (a, b), size in parser.bytes.items()}
    nothing = [0.0] * len(names)
    try:
        graph = ordered(names, cycles, edges, nothing, nothing)
    except ValueError as error:
        raise InputError(str(error), file=path) from None
    unsized = sum(size is None for size in parser.bytes.values())
    notes = (
        Skipped(parser.repeats, "given again, and counted once", noun="edge"),
        Skipped(unsized, "without a size, taken to carry nothing", noun="edge"),
    )
    return graph, Reading(
        path,
        "dot",
        len(names),
        "step",
        details={"units": "a step's size is cycles, and an edge's is bytes"},
        skipped=tuple(note for note in notes if note.count),
    )


class _Parser:
    """The dot language without subgraphs, ports and HTML. Of the attributes it keeps `size`."""

    def __init__(self, text: str, path: Path) -> None:
        self.cycles: dict[str, float | None] = {}
        self.bytes: dict[tuple[str, str], float | None] = {}
        self.mentions: dict[str, int] = {}  # Where in the text each step is given, or else named.
        self.repeats = 0
        self._text, self._path, self._tokens = text, path, _TOKEN.finditer(text)
        self._defaults: dict[str, float | None] = {"node": None, "edge": None}
        self._kind, self._word, self._offset = "", "", 0
        self._advance()

    def error(self, cause: str, offset: int) -> InputError:
        return InputError(cause, file=self._path, line=self._text.count("\n", 0, offset) + 1)

    def read(self) -> None:
        self._take("strict")
        if self._kind == "graph":
            raise self.error("the edges need directions: write digraph and ->", self._offset)
        self._expect("digraph")
        self._take(_NAME)
        self._expect("{")
        while not self._take("}"):
            self._statement()
            self._take(";")
        self._expect(_END)

    def _statement(self) -> None:
        start, kind = self._offset, self._kind
        if kind in ("subgraph", "{"):
            raise self.error("subgraphs are not read; list each step and edge by itself", start)
        if kind in ("graph", "node", "edge"):
            self._advance()
            if (size := self._size(drawing=kind == "graph")) is not None:
                self._defaults[kind] = size
            return
        if kind == _END:
            self._expect("}")
        chain = [self._expect(_NAME)]
        if self._take("="):
            self._expect(_NAME)
            return
        while self._take("->"):
            chain.append(self._expect(_NAME))
        size = self._size()
        for name in chain:
            self.mentions.setdefault(name, start)
            if UNDECODED in name:
                raise self.error(NOT_UTF8, start)
        try:
            if len(chain) == 1:
                self.mentions[chain[0]] = start
                self._add_step(chain[0], size)
            for pair in pairwise(chain):
                self._add_edge(pair, self._defaults["edge"] if size is None else size)
            check_limits(len(self.mentions), len(self.bytes) + self.repeats)
        except ValueError as error:
            raise self.error(str(error), start) from None

    def _add_step(self, name: str, size: float | None) -> None:
        if size is None:
            self.cycles.setdefault(name, self._defaults["node"])
        elif self.cycles.get(name) in (None, size):
            self.cycles[name] = size
        else:
            raise ValueError(f"step {shown(name)} is given twice, with different sizes")

    def _add_edge(self, pair: tuple[str, str], size: float | None) -> None:
        self.repeats += pair in self.bytes  # DAGGEN itself now and then repeats an edge.
        if self.bytes.setdefault(pair, size) != size:
            raise ValueError(f"the edge {' -> '.join(pair)} is given twice, with different sizes")

    def _size(self, drawing: bool = False) -> float | None:
        """Read lists of attributes. A drawing's size is in inches, and none of our business."""
        size = None
        while self._take("["):
            while not self._take("]"):
                start, key = self._offset, self._expect(_NAME)
                self._expect("=")
                value = self._expect(_NAME)
                if key.casefold() == "size" and not drawing:
                    if not _SIZE.fullmatch(value.strip()):
                        cause = f"size must be a plain number, 0 or more, got {shown(value)}"
                        raise self.error(cause, start)
                    size = float(value)
                if not self._take(","):
                    self._take(";")
        return size

    def _advance(self) -> None:
        token = next(self._tokens, None)
        group = (token and token.lastgroup) or ""
        self._word = token[group] if token else ""
        self._offset = token.start(group) if token else len(self._text)
        if group == "word" and self._word.casefold() in _KEYWORDS:
            self._kind = self._word.casefold()
        else:
            self._kind = _NAME if group in ("quoted", "word") else self._word or _END

    def _take(self, kind: str) -> bool:
        found = self._kind == kind
        if found:
            self._advance()
        return found

    def _expect(self, kind: str) -> str:
        word = self._word
        if not self._take(kind):
            wanted = kind if kind in (_NAME, _END) else repr(kind)
            got = _END if self._kind == _END else shown(word)
            raise self.error(f"broken dot file: expected {wanted}, got {got}", self._offset)
        return word
