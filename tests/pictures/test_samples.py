from tests.pictures.samples import DEMO_PATH, sample


def test_the_bundled_sample_is_what_the_script_writes():
    assert DEMO_PATH.read_bytes() == sample("demo"), "run: python -m tests.pictures.samples"
