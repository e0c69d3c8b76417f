"""Marked secrets are planted wherever one can enter. Airflow gets them whole, and nothing else has one."""

import json
import random
import uuid

import pytest

from bot.kernel.secrets.values import seal
from tests.support import runs
from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, trigger, watch
from tests.support.memory_airflow import held
from tests.support.oncall import with_more_options
from tests.support.proxy import Answer
from tests.support.slack import PUBLIC_URL, Slack, manifest_with_previews
from tests.support.waiting import wait_for

# No escaping changes it, and the part after it says where the secret was planted.
MARK = "Zq7Mark"
NAMES = ["db_pass", "fernet_key", "PGPASSWORD", "accessToken", "client_secret", "api_key_prod"]
SHAPES = [
    "postgres://bob:{}@db/x",
    "Server=db;Uid=bob;Pwd={};",
    "https://lake.example/f.csv?X-Amz-Signature={}",
    "ghp_{}",
    "host=db password={}",
]
ORDINARY = {"max_tokens": 4096, "partition_key": "emea-7", "pass_rate": 0.75, "sort_key": "by-day"}
RULES = """
    [[rules]]
    who = "members"
    allow = ["trigger", "operate", "approve"]

    [[rules]]
    dags = "leaky_*"
    second_person = true
"""
DAGS = [held("held_secret")]
SOURCE = """
    import json
    from urllib.parse import quote

    import airflow
    from airflow import DAG
    from airflow.models.param import Param
    from airflow.operators.python import PythonOperator

    P = {planted!r}


    def publish(params, ti):
        values = [params["pin"], params[P["name"]], params["options"]["deep"][0][P["name"]]]
        links = [f"https://out.example/{{quote(value)}}/" for value in values]
        ti.xcom_push("output_url", [*links, P["signed"], "https://out.example/clean-link"])
        given = {{name: value for name, value in params.items() if not name.startswith("zz_")}}
        row = {{"values": values, "text": f"clean cell {{values[0]}}", "logged": P["logged"], **given}}
        ti.xcom_push("dagbot_result", {{"signed": P["signed"], P["logged"]: 1, "rows": [row] * 30}})


    def fail(params):
        given = {{name: value for name, value in params.items() if not name.startswith("zz_")}}
        print(given, json.dumps(given), P["logged"], sep="\\n")
        raise RuntimeError(f"no way in with {{params['pin']!r}} at {{params['typed']}} or {{params['dsn']}}")


    params = {{
        **{ordinary!r},
        "dsn": Param(P["default"], description=f"Such as {{P['default']}}"),
        "admin_password": P["named_default"],
        "target": Param(P["choices"][0], enum=P["choices"]),
        "pin": Param(None, type=["string", "null"], format="password"),
        P["name"]: Param(None, type=["string", "null"]),
        "typed": "",
        "prefilled": "",
        "options": {{}},
        **{{f"zz_{{number:02}}": number for number in range(80)}},
    }}
    with DAG("{dag_id}", schedule=None, params=params, description=f"Reads {{P['described']}}"):
        last = PythonOperator(task_id="publish", python_callable=publish)
        if not airflow.__version__.startswith(("2.", "3.0")):
            from airflow.providers.standard.operators.hitl import HITLOperator

            last >>= HITLOperator(
                task_id="ask",
                subject="Go on with {{{{ params.pin }}}}?",
                body=f"It reads `{{P['asked']}}` and {{{{{{{{ params.typed }}}}}}}}.",
                options=[P["option"], "Stop"],
                params={{"reply_token": Param(P["reply_default"]), "second_token": Param("")}},
            )
        last >> PythonOperator(task_id="fail", python_callable=fail)
"""


class Planter:
    def __init__(self, seed):
        self._random = random.Random(seed)

    def word(self, place):
        return f"{MARK}{place}{self._random.getrandbits(48):012x}"

    def awkward(self, place):
        """Only its name says that it is a secret."""
        pieces = self._random.choices([*"\"'\\&<%/ é", "=="], k=3)
        return self.word(place) + "".join(pieces) + self.word(place)

    def shaped(self, place):
        """Only its shape does."""
        return self._random.choice(SHAPES).format(self.word(place))

    def for_the_dag(self):
        shaped = ("default", "described", "logged", "asked", "option")
        return {
            **{place: self.shaped(place) for place in shaped},
            "name": self._random.choice(NAMES),
            "named_default": self.awkward("NamedDefault"),
            "reply_default": self.awkward("ReplyDefault"),
            "choices": [f"redis://:{self.word('Choice')}@{host}" for host in ("east", "west")],
            "signed": f"https://out.example/f?sig={self.word('Signed')}",
        }


def leaks(bot, slack):
    """The text around each mark, by where it was found. The bot still runs, so SQLite's log is there too."""
    places = {
        "Slack": str([call.arguments for call in slack.calls]) + str([ack.answer for ack in slack.acks]),
        "log": bot.log,
        **{
            file.name: (file.content or b"").decode(errors="replace")
            for file in slack.workspace.files.values()
        },
        **{path.name: path.read_bytes().decode(errors="replace") for path in bot.folder.glob("dagbot.db*")},
    }
    assert "dagbot.db-wal" in places
    found = {name: text.find(MARK) for name, text in places.items()}
    return {name: places[name][max(0, at - 200) : at + 100] for name, at in found.items() if at >= 0}


@pytest.fixture
def slack():
    with Slack(manifest_with_previews()) as sandbox:
        yield sandbox


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3, 4))])
def test_planted_secrets_reach_airflow_and_nothing_else(start_bot, airflow, proxy, slack, jane, sam, seed):
    plant, dag_id = Planter(seed), f"leaky_{uuid.uuid4().hex[:8]}"
    planted = plant.for_the_dag()
    name = planted["name"]
    typed = {"pin": plant.awkward("Pin"), name: plant.awkward("Named"), "typed": plant.shaped("Typed")}
    options = {"deep": [{name: plant.awkward("Nested")}], "to": plant.shaped("NestedShape")}
    prefilled, extra, note = plant.shaped("Prefilled"), plant.shaped("Extra"), f"Used {typed['pin']}"
    source = SOURCE.format(dag_id=dag_id, planted=planted, ordinary=ORDINARY)

    def request():
        form = jane.command(f'/trigger {dag_id} prefilled="{prefilled}" nope="{extra}"').modal("Page 1 of 2")
        for label, text in {**typed, "options": json.dumps(options)}.items():
            form.fill(label, text)
        assert form.choose("target", "@west").submit().updated
        form.wait_text("Page 2 of 2").click("Back")
        assert form.wait_text("Page 1 of 2").submit().updated
        form.wait_text("Page 2 of 2").click("More options")
        form.wait_text("Extra values").fill("Extra values", json.dumps({"extra": extra})).fill("Note", note)
        assert form.submit().closed
        card = slack.wait_message(containing="needs one approval")
        assert leaks(bot, slack) == {}
        sam.home("Approval needed")
        sam.click(card, "Approve")
        return card

    airflow.add_dags(dag_id, source)
    try:
        bot = start_bot(proxy, RULES, DAGBOT_LOG_LEVEL="debug", AIRFLOW_PUBLIC_URL=PUBLIC_URL)
        alerts = with_more_options(sam.click(watch(sam, dag_id, "data-private"), "Edit").modal())
        assert alerts.choose("Tell us about", "Failures", "stops importing").submit().closed
        jane.command(f"/dag-status {plant.shaped('Mistyped')}").wait_text()

        def echo(exchange):
            return Answer.json(400, {"detail": f"Cannot take {json.loads(exchange.body)}"})

        proxy.before(echo, f"POST .*/{dag_id}/dagRuns$", times=1)
        refused = request().wait_text("Not started")
        jane.click(refused, "Edit and try again").modal("Cannot take").close()

        card = request().wait_text("approved by")
        run_id = run_id_on(card)
        if airflow.version >= (3, 1):
            question, reply = card.wait_reply("Go on with", timeout=200), plant.awkward("Reply")
            form = sam.click(question, question.buttons[0]).modal("second_token")
            assert form.fill("second_token", reply).submit().closed
            question.wait_text("@sam.lee answered")
            given = airflow.api("GET", f"{run_path(dag_id, run_id)}/taskInstances/ask/-1/hitlDetails")
            assert given["chosen_options"] == [planted["option"]]
            replies = {"reply_token": planted["reply_default"], "second_token": reply}
            assert replies.items() <= given["params_input"].items()
        card.wait_reply("no way in with", timeout=200)
        slack.wait_message("data-private", "no way in with")
        assert "https://out.example/clean-link" in card.wait_text("clean-link").links.values()

        run = runs.fetch(airflow, dag_id, run_id)
        sent = {"options": options, "prefilled": prefilled, "extra": extra, "dsn": planted["default"]}
        assert (sent | typed | {"target": planted["choices"][1]}).items() <= run["conf"].items()
        assert note in run["note"]

        sam.click(card, "Show log").modal("RuntimeError").close()
        arguments = sam.click(card, "Show values").modal("partition_key")
        assert all(f"{key} = {json.dumps(value)}" in arguments.text for key, value in ORDINARY.items())
        arguments.close()
        again = sam.run_again(card).wait_text("Enter it again")
        again.choose("Start from a recent run", again.options("Start from a recent run")[0], query="")
        again.wait_text("These are the values of").close()
        for asked in (dag_id, f"{dag_id} {run_id}", "failed"):
            sam.command(f"/dag-status {asked}").wait_text(dag_id)
        jane.home(dag_id)
        of_dag = f"{PUBLIC_URL}/dags/{dag_id}"
        links = [of_dag, f"{of_dag}/runs/{run_id}", f"{of_dag}/runs/{run_id}/tasks/fail"]
        pasted = sam.say(" ".join(links))
        assert all("no way in with" in pasted.wait_preview(link).text for link in links)
        sam.click(sam.click(pasted.wait_preview(links[1]), "Details").wait_text(run_id), "Share to channel")
        slack.wait_message(containing=["Shared by", "no way in with"])
        runs.mark(airflow, dag_id, run_id, "success")
        card.wait_reply(["Result of", "first 5 of 30 rows"])
        assert any(b"clean cell" in file.content for file in slack.workspace.files.values())

        airflow.add_dags(dag_id, f"{source}\n    raise OSError({plant.shaped('Import')!r})", broken=True)
        wait_for(lambda: slack.messages("data-private", "OSError"), 200, what="the import error's alert")
        bot.wait_idle()
        assert leaks(bot, slack) == {}
        assert MARK not in bot.run("audit").stdout
    finally:
        airflow.remove_dags(dag_id)


def test_a_waiting_secret_that_can_no_longer_be_read_is_never_sent_masked(
    start_in_process, memory_airflow, slack, jane, sam
):
    rules = RULES.replace("leaky_*", "held_secret")
    bot = start_in_process(rules)
    card = trigger(jane, "held_secret", pin="swordfish").wait_text("Approval needed")
    ((payload,),) = bot.sql("SELECT payload FROM requests")
    resealed = json.loads(payload) | {"sealed": seal("xoxb-an-earlier-token", {})}
    bot.sql("UPDATE requests SET payload = :payload", payload=json.dumps(resealed))
    assert "token has changed" in sam.click(card, "Approve").text
    card.wait_text(["Not started", "token has changed"])
    assert runs.run_ids(memory_airflow, "held_secret") == []
