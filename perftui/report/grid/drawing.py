"""One host's grid, as rows of spans."""

from perftui.model.cpus import CpuMask
from perftui.report.grid.board import IDLE, Board, Cell, Kind
from perftui.report.grid.hosts import Occupant
from perftui.report.grid.layout import Layout, Line, lay_out
from perftui.report.grid.machine import Section
from perftui.report.grid.marks import MARKS, Row, Span, glyph_of, text_of

_NARROWEST_LABEL = 3
_WIDEST_LABEL = 7
# A small machine gets larger tiles.
_FEW_CPUS, _ROOMY_LABEL = 16, 5
_MOST_COLOURS = 16


class Drawing:
    """A board laid out for the room. Rows are made on demand, as most of a tall grid is never in sight."""

    def __init__(self, board: Board, width: int, height: int) -> None:
        self.board = board
        self._several_ranks = len({o.rank for o in board.drawn}) > 1
        short = self._label_width(with_rank=False)
        self._long = self._label_width(with_rank=True) if self._several_ranks else short
        roomy = max(self._long, _ROOMY_LABEL) if board.machine.cpus.bit_count() <= _FEW_CPUS else 0
        widths = tuple(dict.fromkeys(n for n in (roomy, self._long, short) if 0 < n <= _WIDEST_LABEL))
        self.layout: Layout = lay_out(board.machine, widths, bool(board.host.loads), width, height)
        self.labelled = self.layout.cut.width > 1
        self._names_ranks = self._several_ranks and self.layout.cut.width >= self._long

    def rows(self, first: int = 0, count: int | None = None) -> list[Row]:
        return [self._row(line) for line in self.layout.lines[first:][:count]]

    def legend(self) -> Row:
        """The kinds of cell that are there to see."""
        row: Row = []
        for kind, mark in MARKS.items():
            if kind in self.board.kinds:
                example, meaning = self._example(kind), self._meaning(kind, mark.meaning)
                hue = 0 if kind not in ("shared", "doubtful", "strayed", "idle") else None
                row += [Span("  " if row else ""), Span(example, kind, hue), Span(f" {meaning}", "muted")]
        return row

    def key(self, width: int) -> Row:
        """The legend, and which colour is which process, as far as they fit whole."""
        legend = self.legend()
        rows = [*legend, Span("   "), *self._colours()], legend
        return next((row for row in rows if len(text_of(row).rstrip()) <= width), [])

    def _colours(self) -> Row:
        hues = self.board.hues
        if not 1 < len(hues) <= _MOST_COLOURS or self._names_ranks:
            return []
        row: Row = []
        noun = ""
        for (is_pid, number), hue in hues.items():
            if (new_noun := "pid" if is_pid else "rank") != noun:
                noun = new_noun
                row.append(Span(noun, "muted"))
            row += [Span(" ■", "text", hue), Span(f"{number if number or not is_pid else '?'} ", "muted")]
        return row

    def _meaning(self, kind: Kind, usual: str) -> str:
        only_ranks = not self.board.unbound and all(occupant.role == "rank" for occupant in self.board.drawn)
        if kind == "floating" and only_ranks:
            return "rank's range"
        return {"N": "pinned thread", "R.N": "pinned rank.thread", "rN": "pinned rank"}.get(self._example(kind), usual)

    def _example(self, kind: Kind) -> str:
        cell = next((cell for cell in reversed(self.board.cells.values()) if cell.kind == kind), IDLE)
        label = self._label(cell, 0).strip() if self.labelled else ""
        if kind == "pinned" and label[-1:].isdigit():
            return "rN" if label[0] == "r" else "R.N" if "." in label else "N"
        return label if label and kind in ("shared", "doubtful") else glyph_of(cell)

    def _label_width(self, with_rank: bool) -> int:
        longest = max((len(_name(o, with_rank)) for o in self.board.drawn), default=0)
        marked = self.board.kinds & {"core", "seen", "strayed", "asked"}
        return max(_NARROWEST_LABEL, longest + bool(marked)) if self.board.machine.cpus else 0

    def _row(self, line: Line) -> Row:
        if line.section:
            return self._heading(line.section)
        loads, cells, cut = self.board.host.loads, self.board.cells, self.layout.cut
        row: Row = []
        for item in line.items:
            if isinstance(item, str):
                row.append(Span(item, "muted" if not row else "faint"))
            elif line.meters:
                row.append(Span(" " * cut.width, "meter", load=loads.get(item)))
            else:
                cell = cells.get(item, IDLE)
                text = self._label(cell, item) if self.labelled else glyph_of(cell)
                row.append(
                    Span(text, cell.kind, self.board.hue_of(cell), item, None if cut.meters else loads.get(item))
                )
        return row

    def _label(self, cell: Cell, cpu: int) -> str:
        width, glyph, who = self.layout.cut.width, MARKS[cell.kind].glyph, cell.who
        name = _name(who, self._names_ranks) if who else ""
        if cell.kind == "floating":
            if who and cell.crowd > 1:
                name = "" if who.rank is None or not self._is_one_ranks(who.cpus) else f"r{who.rank}"
            first = who and who.cpus and not who.cpus & ((1 << cpu) - 1)
            return (name if first and len(name) <= width else "").ljust(width, glyph)
        if cell.kind in ("shared", "doubtful"):
            text = f"×{cell.crowd}" if cell.kind == "shared" else f"{cell.crowd}?"
            return (text if len(text) <= width else glyph_of(cell)).center(width)
        if cell.kind in ("core", "seen", "strayed", "asked"):
            return (glyph + (name if cell.crowd == 1 else "")).center(width)
        return f"{name if cell.kind == 'pinned' and name else glyph:^{width}}"

    def _is_one_ranks(self, mask: CpuMask) -> bool:
        return len({occupant.rank for occupant in self.board.drawn if occupant.cpus == mask}) == 1

    def _heading(self, section: Section) -> Row:
        used = f"{(self.board.used & section.cpus).bit_count()} of {section.cpus.bit_count()}"
        rule = self.layout.width - len(section.title) - len(used) - 2
        if rule < 1 or self.board.unbound:
            return [Span(section.title, "strong")]
        return [Span(section.title, "strong"), Span(f" {'─' * rule} ", "faint"), Span(used, "muted")]


def _name(occupant: Occupant, with_rank: bool) -> str:
    if occupant.role == "rank" or (occupant.number is None and occupant.rank is not None):
        return f"r{occupant.rank}"
    if occupant.number is None:
        return ""
    return f"{occupant.rank}.{occupant.number}" if with_rank and occupant.rank is not None else str(occupant.number)
