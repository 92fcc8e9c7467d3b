import pytest

from perftui.errors import PerftuiError
from perftui.settings import ScreenOptions, load_settings


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "perftui").mkdir()
    return tmp_path / "perftui" / "config.toml"


def test_no_file_gives_the_defaults(config):
    assert load_settings() == ScreenOptions()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_however_it_was_saved(config, encoding):
    config.write_bytes('theme = "light"\r\n  mouse = false\r\nhide = ["log"]\r\n'.encode(encoding))
    assert load_settings() == ScreenOptions(theme="light", mouse=False, hide=("log",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('them = "dark"', 'unknown key "them"; did you mean "theme"?'),
        ("[colours]", 'unknown key "colours"; the keys are theme, ascii'),
        ('theme = "blue"', 'theme must be "dark" or "light"'),
        ('bell = "true"', "bell must be true or false"),
        ('hide = ["grid"]', "hide must be a list of panes, from cores"),
        ("theme = dark", "not valid TOML"),
        ("hide = " + "[" * 5000, "not valid TOML"),
        ("#" * 70_000, "too large"),
    ],
    ids=lambda value: value[:16],
)
def test_a_mistake_is_named_with_the_file(config, text, message):
    config.write_text(text)
    with pytest.raises(PerftuiError) as caught:
        load_settings()
    assert str(caught.value).startswith(f"{config}: {message}")
