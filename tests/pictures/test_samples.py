from tests.pictures.samples import sample
from tests.support import DEMO


def test_the_bundled_sample_is_what_the_script_writes():
    assert DEMO.read_bytes() == sample("demo"), "run: python -m tests.pictures.samples"
