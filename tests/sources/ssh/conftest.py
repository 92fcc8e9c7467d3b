import pytest

from tests.sources.sshd import Sshd


@pytest.fixture
def server(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd")) as sshd:
        yield sshd
