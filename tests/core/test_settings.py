import pytest

from skillspec.core.errors import InputError
from skillspec.core.settings import load_settings


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("skillspec.toml", "[tool.skillspec]\nlive = true", {"live": True}),
        ("other.toml", "[project]\n[tool.skillspec]\nlive = true", {"live": True}),
        ("pyproject.toml", "tool = 1", {}),
    ],
)
def test_where_the_settings_stand(tmp_path, name, text, settings):
    (tmp_path / name).write_text(text)
    assert load_settings(tmp_path / name) == settings


@pytest.mark.parametrize(
    "text",
    [
        '[ tool . "skillspec" ]\nlive = true',
        "[tool]\nskillspec.live = true",
        "tool = {skillspec = {live = true}}",
        "'tool'.skillspec.live = true",
    ],
)
def test_the_table_is_found_however_it_is_spelt(tmp_path, text):
    (tmp_path / "pyproject.toml").write_text(text)
    assert load_settings(start=tmp_path) == {"live": True}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('require = "all"\n[tool.other]', "unknown setting `tool`"),
        ('require = "all"\n[tool.skillspec]', "unknown setting `tool`"),
        ('baseline = "a\\u0000"', "skillspec.toml:1: a path can't hold a NUL"),
        pytest.param("select = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_no_setting_is_lost_in_silence(tmp_path, text, message):
    (tmp_path / "skillspec.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(start=tmp_path)
