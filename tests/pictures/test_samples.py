from perftui.analysis.placement import placement_findings
from tests.pictures.samples import sample
from tests.support import DEMO, parse


def test_the_bundled_sample_is_what_the_script_writes():
    assert DEMO.read_bytes() == sample("demo"), "run: python -m tests.pictures.samples"


def test_the_sample_has_one_badly_pinned_run_among_good_ones():
    runs = parse(DEMO.read_bytes()).runs
    errors = [[f.id for f in placement_findings(run) if f.severity != "info"] for run in runs]
    assert errors == [[]] * 5 + [["cpu-oversubscribed"]]
    assert [len(run.placement.threads) for run in runs] == [192] + [64] * 5
    assert runs[0].placement.topologies[0].sockets == 2
