"""Intel MPI's start-up lines under I_MPI_DEBUG=4 or more."""

import re

from perftui.formats.base import Format, Reading, rule
from perftui.formats.binding.masks import HOST, NUMBER, cpus_of, keeps_bad_masks
from perftui.framing.prefixes import Line
from perftui.model.events import Noticed
from perftui.model.placement import Rank
from perftui.model.placement.events import RankBound

_ANCHOR = "MPI startup():"
_START = r"(?:\[\d{1,10}\] )?MPI startup\(\):"
_GAP = r"[ \t]{1,256}"
_ROW = rf"{_START}{_GAP}(?P<rank>{NUMBER}){_GAP}(?P<pid>{NUMBER}){_GAP}(?P<host>{HOST}){_GAP}"
_LONGEST_LIST = 1 << 16


class IntelMpi(Format):
    """Rank 0 prints the whole table. Where several rules match, the first one here is taken."""

    samples = (
        "[0] MPI startup(): Rank    Pid      Node name  Pin cpu",
        "[0] MPI startup(): 1       10545    cn01  {1,49}",
        "[0] MPI startup(): 2       10546    cn01  2",
        "[0] MPI startup(): Warning: I_MPI_PMI_LIBRARY will be ignored since the hydra process manager was found",
    )

    # A long list of CPUs is wrapped over several lines.
    _open_row: Rank | None = None
    _open_list = ""

    @rule(_ANCHOR, rf"{_ROW}(?:\{{(?P<list>[\d, -]*)(?:(?P<closed>\}}).*|$)|(?P<one>{NUMBER}|n/a|\+1)$)")
    @keeps_bad_masks
    def row(self, match: re.Match[str], line: Line) -> Reading:
        rank = Rank(line.number, "intelmpi", int(match["rank"]), match["host"], int(match["pid"]))
        self.following = not (match["closed"] or match["one"])
        if self.following:
            self._open_row, self._open_list = rank, match["list"]
            return []
        if match["one"] in ("n/a", "+1"):
            return [RankBound(rank)]
        return [RankBound(rank._replace(cpus=cpus_of(match["one"] or match["list"])))]

    @rule(_ANCHOR, rf"{_START} (?:Warning|WARNING|Incorrect|Unknown|Error)\b.*")
    def warned(self, match: re.Match[str], line: Line) -> Reading:
        return [Noticed("warning", "Intel MPI", match[0])]

    @rule(_ANCHOR, rf"^{_START}.*")
    def remarked(self, match: re.Match[str], line: Line) -> Reading:
        return []

    def follow(self, line: Line) -> Reading:
        match = re.fullmatch(r"([\d, -]*)(\})?", line.text)
        self.following = False
        return self._continued(match, line) if match and line.text else None

    @keeps_bad_masks
    def _continued(self, match: re.Match[str], line: Line) -> Reading:
        self._open_list += match[1]
        if not (match[2] and self._open_row):
            self.following = len(self._open_list) < _LONGEST_LIST
            return []
        return [RankBound(self._open_row._replace(cpus=cpus_of(self._open_list)))]
