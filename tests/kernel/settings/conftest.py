import pytest

from bot.kernel.settings.load import SettingsError, load_settings

LEAST = {
    "SLACK_BOT_TOKEN": "xoxb-s3cret",
    "SLACK_APP_TOKEN": "xapp-s3cret",
    "AIRFLOW_URL": "https://airflow.example.com",
    "AIRFLOW_USERNAME": "bot",
    "AIRFLOW_PASSWORD": "s3cret",
    "DAGBOT_ALLOW": "members",
}


@pytest.fixture
def load(monkeypatch, tmp_path):
    """Loads the least settings that work, with these changes (None unsets) and this dagbot.toml."""
    monkeypatch.chdir(tmp_path)

    def load(toml=None, **changes):
        if toml is not None:
            (tmp_path / "dagbot.toml").write_bytes(toml.encode() if isinstance(toml, str) else toml)
        with monkeypatch.context() as patch:
            for name, value in (LEAST | changes).items():
                if value is not None:
                    patch.setenv(name, value)
            return load_settings()

    return load


@pytest.fixture
def refusal(load):
    """The message that stops the start, which is one line and holds no secret."""

    def refusal(*file, **changes):
        with pytest.raises(SettingsError) as error:
            load(*file, **changes)
        [line] = str(error.value).splitlines()
        assert "s3cret" not in line
        return line

    return refusal
