import re
from pathlib import Path

import pytest

from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.policy import Person, Right
from bot.kernel.settings.load import AIRFLOW_VARIABLES, Environment
from bot.kernel.settings.values import Table

MANUAL = (Path(__file__).parents[3] / "docs" / "settings.md").read_text(encoding="utf-8")
EXAMPLE = "\n".join(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL))
FILE_ONLY = {"AIRFLOW_URL": None, "DAGBOT_ALLOW": None, "STAGING_PASSWORD": "s3cret"}
RULE = '[[rules]]\nwho = "members"\nallow = "trigger"\n'
AIRFLOW = '[airflows.prod]\nurl = "https://a.example.com"\n'


def test_the_manual_names_every_setting():
    variables = [*map(str.upper, Environment.model_fields), *AIRFLOW_VARIABLES.values()]
    keys = [key for table in Table.__subclasses__() for key in table.model_fields]
    assert [name for name in variables + keys if not re.search(rf"(?<![a-z]){name}(?![a-z])", MANUAL)] == []


def test_the_manuals_examples_mean_what_it_says(load):
    settings = load(EXAMPLE, **FILE_ONLY)
    assert {name: one.sign_in_kind for name, one in settings.airflows.items()} == {
        "staging": "password",
        "prod": "composer",
    }
    assert settings.airflows["staging"].password.get_secret_value() == "s3cret"
    member, analyst = Person("U1", is_member=True), Person("U2", is_member=True, groups={"S0ANALYSTS"})
    sales, trial = (Dag(airflow=name, dag_id="sales_daily") for name in ("prod", "staging"))
    decide = settings.policy.decide
    assert decide(member, Right.TRIGGER, trial, None).allowed
    assert not decide(member, Right.VIEW, sales, "C0SALES").allowed
    assert decide(analyst, Right.TRIGGER, sales, "C0SALES").allowed
    assert not decide(analyst, Right.TRIGGER, sales, "C0OTHER").allowed
    assert settings.policy.needs_second_person(Dag(airflow="prod", dag_id="a", tags=("billing",)))
    assert not settings.policy.needs_second_person(sales)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + EXAMPLE,
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("\n", "  \n\t"),
        EXAMPLE.replace('= "', '= " ').replace('",', ' ",'),
        EXAMPLE.replace('example.com"', 'example.com/api/v1/"'),
    ],
    ids=["byte-order mark", "CRLF", "spaces around lines", "spaces in values", "API path"],
)
def test_the_file_as_editors_save_it(load, text):
    assert load(text, **FILE_ONLY) == load(EXAMPLE, **FILE_ONLY)


def test_a_text_with_commas_is_a_list(load):
    text = '[[rules]]\nwho = "members"\nallow = "View, Trigger"\ndags = "a_*, b"\ntags = ["c d,e"]'
    [rule] = load(text, DAGBOT_ALLOW=None).policy.rules
    assert (rule.allow, rule.dags, rule.tags) == (("view", "trigger"), ("a_*", "b"), ("c d", "e"))


def test_a_dags_own_table_wins_over_a_pattern_and_that_over_the_variable(load):
    text = """
        [dags."sales_*"]
        output_url = "gs://pattern"
        choices = { region = { variable = "all" }, shop = { variable = "shops" } }
        [dags.sales_daily]
        output_url = "gs://own"
        choices.region.variable = "daily"
    """
    settings = load(text, DAGBOT_OUTPUT_URL="gs://all")
    templates = [
        settings.output_template(DagRef("default", name)) for name in ("sales_daily", "sales_x", "x")
    ]
    assert templates == ["gs://own", "gs://pattern", "gs://all"]
    sources = settings.choice_sources("sales_daily")
    assert {name: source.variable for name, source in sources.items()} == {"region": "daily", "shop": "shops"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (RULE + 'dag = "a"', "rules.1.dag is not a setting. Did you mean dags?"),
        (RULE + RULE + 'Channels = "C01"', "rules.2.Channels is not a setting. Did you mean channels?"),
        (
            RULE + "second-person = true",
            "rules.1.second-person is not a setting. Did you mean second_person?",
        ),
        (RULE.replace("rules", "rule"), "rule is not a setting. Did you mean rules?"),
        (RULE.replace("[[rules]]", "[rules]"), "rules should be tables that each begin with [[rules]]"),
        (
            RULE.replace("trigger", "triger"),
            "rules.1.allow.1 should be 'view', 'trigger', 'logs', 'retry', 'operate' or",
        ),
        (RULE + "dags = []", "rules.1.dags is empty. Leave it out to mean all."),
        (RULE + 'tags = ""', "rules.1.tags is empty."),
        (RULE + 'dags = "a b"', "rules.1.dags.1 “a b” is not a DAG ID or a pattern"),
        (RULE + 'dags = "tag:a"', "rules.1.dags.1 “tag:a” is not a DAG ID or a pattern"),
        (RULE + 'channels = "#sales"', "rules.1.channels “#sales” is not a Slack channel ID"),
        (RULE + 'airflows = "prod"', "rule 1 names no known Airflow: prod."),
        ('[[rules]]\nwho = "members"', "rules.1 needs both “who” and “allow”"),
        (RULE.replace('"members"', "“members”"), "is not valid TOML: Invalid value (at line 2, column 7)"),
        (RULE.encode("utf-16"), "is not UTF-8 text."),
        (AIRFLOW, "airflows.prod needs username and password_env, or token_env"),
        (AIRFLOW + 'token_env = "PROD_TOKEN"', "airflows.prod.token_env: PROD_TOKEN is not set."),
        (AIRFLOW + 'token_env = "s3cret.x"', "airflows.prod.token_env should be the name of a variable"),
        (AIRFLOW + 'tokn = "s3cret"', "airflows.prod.tokn is not a setting. Did you mean token"),
        (AIRFLOW + 'token = "s3cret"', "AIRFLOW_URL is set beside [airflows]"),
        ('[airflows."my prod"]', "airflows.my prod should be a name of up to 30 letters"),
        ('[commands]\nstatus = "trigger"', "commands needs three different names."),
        ("[limits]\nkeep_days = 0", "limits.keep_days should be greater than or equal to 1."),
    ],
)
def test_a_mistake_stops_the_start_with_one_line_that_names_it(refusal, text, expected):
    line = refusal(text, DAGBOT_ALLOW=None)
    assert expected in line
    assert "dagbot.toml" in line


@pytest.mark.parametrize("name", ["DAGBOT_ALLOW", "DAGBOT_ADMINS"])
def test_the_short_form_may_not_stand_beside_rules(refusal, name):
    assert refusal(RULE, **{"DAGBOT_ALLOW": None, name: "U01A"}).startswith(f"{name} is set beside rules")
