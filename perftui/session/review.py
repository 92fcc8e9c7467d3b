"""Completes runs with results and topology, and judges them. A run that has not changed is not judged again."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from perftui.analysis.outcome import outcome_findings, series_findings
from perftui.analysis.placement import placement_findings, with_topology
from perftui.model.findings import Finding
from perftui.model.placement import Placement, short_host
from perftui.model.run import Job, Note, Run
from perftui.model.topology import Topology
from perftui.session.shelf import Additions, ResultShelf


class Machines(NamedTuple):
    """Topologies from outside the log: the user's file, and those of hosts that the source has reached."""

    given: Topology | None = None
    hosts: tuple[Topology, ...] = ()
    sampled: Collection[str] = ()


class _Placed(NamedTuple):
    bare: Placement
    machines: Machines
    placement: Placement
    findings: list[Finding]
    misfit: str | None


class _Reviewed(NamedTuple):
    bare: Run
    additions: Additions
    placed: _Placed
    run: Run
    findings: list[Finding]


class Reviewer:
    def __init__(self, shelf: ResultShelf) -> None:
        self._shelf = shelf
        self._reviewed: dict[int, _Reviewed] = {}
        self._series: tuple[tuple[int, int], list[Finding]] = (0, 0), []

    def fork(self) -> "Reviewer":
        twin = Reviewer(self._shelf)
        twin._reviewed = self._reviewed.copy()
        return twin

    def review(self, job: Job, machines: Machines) -> tuple[Job, list[Finding]]:
        reviewed = [self._review(run, machines) for run in job.runs]
        runs = tuple(entry.run for entry in reviewed)
        trailing = self._review(job.trailing, machines).run if job.trailing else None
        misfit = next((entry.placed.misfit for entry in reviewed if entry.placed.misfit), None)
        notes = (*job.notes, Note(misfit)) if misfit else job.notes
        findings = [finding for entry in reviewed for finding in entry.findings] + self._across(runs)
        return replace(job, runs=runs, trailing=trailing, notes=notes), findings

    def _across(self, runs: Sequence[Run]) -> list[Finding]:
        extent = len(runs), len(runs[-1].artifacts) if runs else 0
        if extent != self._series[0]:
            self._series = extent, list(series_findings(runs))
        return self._series[1]

    def _review(self, bare: Run, machines: Machines) -> _Reviewed:
        additions = self._shelf.additions(bare)
        known = self._reviewed.get(bare.number)
        if known and known.bare is bare and known.additions is additions and known.placed.machines is machines:
            return known
        run = replace(bare, **additions) if additions else bare
        placed = known.placed if known else None
        if not (placed and placed.bare is run.placement and placed.machines is machines):
            placed = _place(run, machines)
        if placed.placement is not run.placement:
            run = replace(run, placement=placed.placement)
        known = self._reviewed[bare.number] = _Reviewed(
            bare, additions, placed, run, [*placed.findings, *outcome_findings(run)]
        )
        return known


def _place(run: Run, machines: Machines) -> _Placed:
    bare, misfit = run.placement, None
    for topology in [machines.given] if machines.given else _own_topologies(run, machines):
        run, problem = with_topology(run, topology)
        misfit = misfit or problem
    return _Placed(bare, machines, run.placement, placement_findings(run), misfit)


def _own_topologies(run: Run, machines: Machines) -> list[Topology]:
    """Of the hosts reached, those that ran the job: a login node's topology says nothing about a compute node."""
    if not machines.hosts:
        return []
    hosts = {thread.host for thread in run.placement.threads} | {rank.host for rank in run.placement.ranks}
    named = {short_host(host): host for host in hosts if host}
    return [
        replace(topology, host=named.get(short_host(topology.host), topology.host))
        for topology in machines.hosts
        if short_host(topology.host) in named or topology.host in machines.sampled
    ]
