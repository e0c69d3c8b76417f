"""DAGs whose forms are under test, for the in-memory Airflow."""

from tests.support.memory_airflow import Dag

LONG = "a_name_that_goes_on_" * 5
YEARLY = {"schedule": "0 0 1 1 *", "paused": True}


class Param(dict):
    def __init__(self, default, **schema):
        super().__init__(default=default, **schema)


def form(dag_id, params, **options):
    """As in a DAG file, a param is a `Param` or only its default."""
    params = {name: dict(one if isinstance(one, Param) else Param(one)) for name, one in params.items()}
    return Dag(dag_id, params=params, start="2020-01-01", **options)


def listed(default, variable, kind="string", **source):
    return Param(default, type=kind, **{"x-dagbot": {"variable": variable, **source}})


TYPES = form(
    "typed_values",
    {
        "maybe": Param(None, type=["boolean", "null"]),
        "level": Param(1, type="integer", enum=[1, 2], values_display={1: "Low", 2: "High"}),
        "size": Param({"cpu": 1}, type="object", enum=[{"cpu": 1}, {"cpu": 8}]),
        "untyped": Param(5, enum=[5, "five", None]),
        "month": Param("02", enum=["01", "02"]),
        "ids": Param([1], type="array", items={"type": "number"}),
        "jobs": Param([], type="array", items={"type": "object"}),
        "formats": Param(["csv"], type="array", examples=["csv", "json"]),
        "rate": Param(0.5, type="number", minimum=0, maximum=1),
        "clock": Param("08:00:00", type="string", format="time"),
        "moment": Param("2027-01-01T00:00:00+00:00", type="string", format="date-time"),
        "version": Param(3, const=3),
    },
)
FORM_DAGS = [
    form("form_empty", {}),
    form(
        "form_sales",
        {
            "region": Param("EMEA", enum=["APAC", "EMEA"], title="Region"),
            "rows": Param(10, type="integer", minimum=1),
            "dry_run": False,
            "label": Param("weekly", type=["string", "null"]),
            "team": Param("growth", type="string", examples=["finance", "growth"]),
        },
        description="Sums up sales.",
    ),
    form("form_other", {"rows": Param(99, type="integer"), "label": "other"}),
    form("form_falsy", {"zero": 0, "no": False, "text": "", "list": [], "object": {}}),
    form(
        "form_odd",
        {
            "broken": Param("yesterday", type="string", format="date"),
            "query": Param("x" * 7000, type="string", description="y" * 7000),
            "loose": Param(1, type="integer", min=5, nullable=True, help="h", format="no-such-format"),
        },
    ),
    form(
        "form_secrets",
        {
            "max_tokens": 100,
            "s3_secret_name": "bucket-key",
            "github_token": Param("the-dags-own-token", type="string"),
            "pin": Param(None, type=["string", "null"], format="password"),
        },
    ),
    form(
        "form_places",
        {
            "city": listed("Osaka", "form_cities", depends_on="country"),
            "country": listed("Japan", "form_countries"),
        },
    ),
    form("form_many_choices", {"table": Param(f"{LONG}0", enum=[f"{LONG}{n}" for n in range(3000)])}),
    form(
        "form_pages",
        {"api_token": Param(None, type=["string", "null"])}
        | {f"p{n:03}": Param(n, type="integer", minimum=0) for n in range(300)},
    ),
    form("form_paused", {"n": 1}, **YEARLY),
    form("form_yearly", {"n": 1}, **YEARLY),
    form(f"form_{LONG}{LONG}east", {"side": "east"}),
    form(f"form_{LONG}{LONG}west", {"side": "west"}),
    TYPES,
]
# Only a DAG file's source shows these declarations.
WITH_ARGUMENTS = """
from airflow import DAG

older = DAG("older_arguments", schedule=None)
older.trigger_arguments = {
    "instantiator": {"display_name": "By", "arg_type": "enum", "plural": "form_people", "required": True},
    "year": {"display_name": "Year", "arg_type": "text", "default_value": 2027,
             "help_text": "Four digits."},
    "network": {"display_name": "Network", "arg_type": "text", "required": False},
    "api_token": {"display_name": "Token", "arg_type": "text", "default_value": "the-arguments-own"},
}
computed = DAG("older_computed_arguments", schedule=None)
computed.trigger_arguments = {name: {"arg_type": "text"} for name in "ab"}
unlisted = DAG("older_missing_variable", schedule=None)
unlisted.trigger_arguments = {"site": {"arg_type": "enum", "plural": "nothing_at_all"}}
"""


def add_with_arguments(airflow):
    names = ("arguments", "computed_arguments", "missing_variable")
    airflow.declare("older", *(Dag(f"older_{name}") for name in names), source=WITH_ARGUMENTS)
