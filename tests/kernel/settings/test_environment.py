import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.kernel.settings.file import AirflowSettings
from tests.kernel.settings.conftest import LEAST

NO_PASSWORD = {"AIRFLOW_USERNAME": None, "AIRFLOW_PASSWORD": None}


def test_the_defaults(load):
    settings = load()
    assert settings.airflows["default"].sign_in_kind == "password"
    assert settings.env.dagbot_database_url.get_secret_value() == "sqlite:///dagbot.db"
    assert (settings.env.dagbot_port, settings.env.dagbot_output_url) == (8080, None)
    assert {"xoxb-s3cret", "xapp-s3cret", "s3cret"} <= set(settings.secrets())
    assert "s3cret" not in repr(settings)


@pytest.mark.parametrize("form", ["{}\r", "  {} ", '"{}"', "'{}'\r", "“{}”", "{}\u00a0"])
def test_values_as_an_env_file_leaves_them(load, form):
    values = LEAST | {"DAGBOT_PORT": "9000", "DAGBOT_OUTPUT_URL": "gs://b/{run_id}"}
    blanks = dict.fromkeys(["DAGBOT_DATABASE_URL", "DAGBOT_CONFIG", "AIRFLOW_TOKEN"], "")
    assert load(**{name: form.format(value) for name, value in (values | blanks).items()}) == load(**values)


@pytest.mark.parametrize("password", ["'a\"", '"', "a b", "#$x", '"a'])
def test_a_password_keeps_its_symbols(load, password):
    assert load(AIRFLOW_PASSWORD=password).airflows["default"].password.get_secret_value() == password


@given(
    st.sampled_from(
        ["http://localhost:8080", "https://a.example.com/team/airflow", "http://[::1]", "http://home"]
    ),
    st.sampled_from(["", "/api/v1", "/api/v2", "/API/V1", "//api/v1", "/home"]),
    st.sampled_from(["", "/", "//", "/ "]),
)
def test_an_address_loses_what_the_bot_adds_itself(base, tail, end):
    assert AirflowSettings(url=base + tail + end, token="t").url == base


@pytest.mark.parametrize("tail", ["", "/", "/api", "/api/"])
def test_slacks_address_ends_in_api(load, tail):
    assert load(SLACK_API_URL=f"http://127.0.0.1:1{tail}").env.slack_api_url == "http://127.0.0.1:1/api/"


@pytest.mark.parametrize("text", ["U01A,S02B", "u01a s02b", "U01A; S02B,", '["U01A", "S02B"]'])
def test_a_list_of_people_as_it_is_typed(load, text):
    assert load(DAGBOT_ALLOW=text).policy.rules[0].who == ("U01A", "S02B")


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"AIRFLOW_TOKEN": "t"}, "token"),
        ({"AIRFLOW_TOKEN_COMMAND": "vault read -field=token 'a b'"}, "command"),
        ({"AIRFLOW_MWAA_ENVIRONMENT": "sales"}, "mwaa"),
        ({"AIRFLOW_SIGN_IN": "Composer"}, "composer"),
    ],
)
def test_the_way_to_sign_in_follows_from_what_is_set(load, changes, kind):
    assert load(**NO_PASSWORD, **changes).airflows["default"].sign_in_kind == kind


def test_variables_of_kubernetes_and_of_airflow_itself_are_no_slips(load):
    others = {
        "DAGBOT_PORT": "tcp://10.0.0.1:80",
        "DAGBOT_PORT_80_TCP": "tcp://10.0.0.1:80",
        "DAGBOT_SERVICE_HOST": "10.0.0.1",
        "AIRFLOW_HOME": "/opt/airflow",
        "AIRFLOW_UID": "50000",
    }
    assert load(**others) == load()


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({"SLACK_BOT_TOKEN": None}, "SLACK_BOT_TOKEN is not set."),
        ({"SLACK_BOT_TOKEN": "xapp-s3cret"}, "SLACK_BOT_TOKEN should start with xoxb-."),
        ({"SLACK_APP_TOKEN": None}, "SLACK_APP_TOKEN is not set. For HTTP mode, set SLACK_SIGNING_SECRET"),
        ({"AIRFLOW_URL": None, "AIRFLOW_ULR": "x"}, "AIRFLOW_URL is not set. Is AIRFLOW_ULR a slip for it?"),
        ({"AIRFLOW_URL": "airflow.example.com"}, "AIRFLOW_URL should be an address such as"),
        ({"AIRFLOW_URL": "https://bot:s3cret"}, "AIRFLOW_URL should be an address such as"),
        ({"AIRFLOW_URL": "https://a.example.com # ours"}, "AIRFLOW_URL should be an address such as"),
        ({"AIRFLOW_URL": "https://:s3cret@a.example.com"}, "AIRFLOW_URL must not hold a user name"),
        ({"AIRFLOW_PUBLICURL": "x"}, "AIRFLOW_PUBLICURL is not a setting. Did you mean AIRFLOW_PUBLIC_URL?"),
        ({"AIRFLOW_PASSWORD": None}, "AIRFLOW_PASSWORD is not set."),
        (NO_PASSWORD, "Airflow needs AIRFLOW_USERNAME and AIRFLOW_PASSWORD, or AIRFLOW_TOKEN"),
        ({"AIRFLOW_TOKEN": "s3cret"}, "Airflow has several ways to sign in (password, token); keep one"),
        ({"AIRFLOW_SIGN_IN": "google"}, "AIRFLOW_SIGN_IN should be 'password', 'token'"),
        ({"AIRFLOW_TOKEN_COMMAND": "echo 's3cret"}, "AIRFLOW_TOKEN_COMMAND has a quote without its partner."),
        ({"AIRFLOW_CA_FILE": "missing.pem"}, "AIRFLOW_CA_FILE should be a readable file of PEM certificates"),
        ({"AIRFLOW_CA_FILE": __file__}, "AIRFLOW_CA_FILE should be a readable file of PEM certificates"),
        ({"DAGBOT_ALLOW": None}, "Nobody may use the bot yet. Set DAGBOT_ALLOW"),
        ({"DAGBOT_ALLOW": "samantha"}, "DAGBOT_ALLOW “samantha” is not “members”, a Slack user ID"),
        ({"DAGBOT_ADMIN": "U01A"}, "DAGBOT_ADMIN is not a setting. Did you mean DAGBOT_ADMINS?"),
        ({"DAGBOT_PORT": "http"}, "DAGBOT_PORT should be a whole number."),
        ({"DAGBOT_PORT": "70000"}, "DAGBOT_PORT should be less than or equal to 65535."),
        ({"DAGBOT_DATABASE_URL": "mysql://a:s3cret@db"}, "DAGBOT_DATABASE_URL should start with sqlite:///"),
        ({"DAGBOT_DATABASE_URL": "postgresql://a:s3cret/db"}, "DAGBOT_DATABASE_URL is not a valid address."),
        ({"DAGBOT_DATABASE_URL": "postgresql://a:p@s3cret@db/d"}, "DAGBOT_DATABASE_URL is not a valid"),
        ({"DAGBOT_DATABASE_URL": "postgresql://a:p@x/s3cret@db/d"}, "DAGBOT_DATABASE_URL is not a valid"),
        ({"DAGBOT_OUTPUT_URL": "gs://b/{dag}"}, "DAGBOT_OUTPUT_URL may use dag_id, run_id"),
        ({"DAGBOT_OUTPUT_URL": "gs://b/{params.api_token}"}, "DAGBOT_OUTPUT_URL may not name a secret"),
        ({"DAGBOT_CONFIG": "missing.toml"}, "missing.toml (DAGBOT_CONFIG) cannot be read"),
    ],
)
def test_a_mistake_stops_the_start_with_one_line_that_names_it(refusal, changes, start):
    assert refusal(**changes).startswith(start)
