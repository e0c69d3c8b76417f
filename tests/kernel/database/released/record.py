"""Has a release write the dumps in its folder here. They are not made again unless one lacks something.

    PYTHONPATH=CHECKOUT python record.py RELEASE sqlite|postgresql .airflow_cache/3.4.json

CHECKOUT holds that release, whose bot, sandbox and test helpers are used: commit 102ff99 for 0.1.0, and
d5fbf38 for 0.2.0. Two things are changed afterwards: rows about the server's other DAGs are removed, and its
folder is called /opt/airflow.
"""

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from tests.support import runs
from tests.support.airflow_client import Airflow
from tests.support.bot import Bot, run_id_on, submit, trigger, watch
from tests.support.postgres import Postgres, find_binaries
from tests.support.proxy import Answer, Proxy
from tests.support.slack import Slack

HERE = Path(__file__).parent
CARDS, GUARDED = "released_cards", "released_guarded"
SECRETS = {"db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}
ONE_DAG = "from airflow import DAG\ndag = DAG('released_{}', schedule=None, is_paused_upon_creation=True)\n"


def fail(airflow, dag_id, run_id=None):
    run_id = run_id or airflow.trigger(dag_id)
    airflow.sql("UPDATE task_instance SET state = 'failed' WHERE run_id = :id", id=run_id)
    runs.mark(airflow, dag_id, run_id, "failed")
    return run_id


def subscribe(person, what, *events, **fields):
    form = person.click(watch(person, what), "Edit").modal().choose("Tell us about", *events)
    for label, value in fields.items():
        form.fill(label, value)
    assert form.choose("People to mention", "sam.lee").submit().closed


def make_cards(airflow, slack, jane, sam):
    cards = {"question": trigger(jane, "released_question")}
    for label in ("live", "cancelling", "retrying", "cancelled", "unsent"):
        cards[label] = trigger(jane, CARDS, label=label).wait_text("Queued")
    for label in ("succeeded", "failed"):
        cards[label] = trigger(jane, CARDS, label=label, **SECRETS).wait_text("Queued")
    sam.click(cards["live"], "Notify me")
    jane.click(cards["cancelled"], "Cancel")
    runs.mark(airflow, CARDS, run_id_on(cards["succeeded"]), "success")
    for label in ("failed", "retrying"):
        fail(airflow, CARDS, run_id_on(cards[label]))
    for label in ("succeeded", "failed", "retrying", "cancelled"):
        cards[label].wait_reply(run_id_on(cards[label]))
    cards["question"].wait_reply("Publish the prices?")
    return cards


def make_approvals(airflow, jane, ada):
    cards = {label: trigger(jane, GUARDED, label=label) for label in ("to reject", "rejected", "to retry")}
    cards["to approve"] = trigger(jane, GUARDED, label="to approve", **SECRETS)
    ada.click(cards["rejected"], "Reject")
    ada.click(cards["to retry"], "Approve")
    fail(airflow, GUARDED, run_id_on(cards["to retry"].wait_text("Queued")))
    jane.click(cards["to retry"], "Retry failed tasks")
    cards["to retry"].wait_reply("Approval needed")
    return cards


def make_incidents(bot, airflow, slack, jane):
    subscribe(jane, "released_f*", "Failures", "A new DAG", "stops importing")
    subscribe(jane, "released_recovered", "Failures", "Every success")
    subscribe(jane, "released_slow", "takes too long", slow=5)
    watch(jane, "released_muted")
    watch(jane, "released_storm_*", "data-private")
    watch(jane, "released_muted", jane.dm)
    jane.command("/dag-watch", jane.dm).modal("released_muted").click("Mute for a week")
    for name in ("failing", "recovered", "muted"):
        fail(airflow, f"released_{name}")
    alerts = {
        name: slack.wait_message(containing=["Failed", f"released_{name}"])
        for name in ("failing", "recovered", "muted")
    }
    jane.click(alerts["muted"], "Mute for a day")
    fail(airflow, "released_failing")
    runs.finish(airflow, "released_recovered", "success")
    for number in range(5):
        airflow.trigger(f"released_storm_{number}")
    runs.end_together(airflow, "released_storm_%", "failed")
    airflow.sql(
        "UPDATE dag_run SET state = 'running', start_date = now() - interval '7 minutes' WHERE run_id = :id",
        id=(slow := airflow.trigger("released_slow")),
    )
    bot.sql("DELETE FROM runs WHERE run_id = :id", id=slow)
    airflow.add_dags("released_file", ONE_DAG.format("file"))
    slack.wait_message(containing=["New DAG", "released_file"])
    airflow.add_dags("released_file", ONE_DAG.format("file") + "import no_such_module\n", broken=True)
    alerts["recovered"].wait_reply("has recovered")
    alerts["failing"].wait_text("2 times")
    return alerts | {
        "storm": slack.wait_message("data-private", "5 DAGs failed"),
        "slow": slack.wait_message(containing="Running long"),
        "import error": slack.wait_message(containing="Does not import"),
    }


def leave_work_waiting(bot, airflow, proxy, slack, jane, cards):
    """Airflow takes no more changes, and then Slack takes no more messages."""
    proxy.error_page(503, match="(POST|PATCH) .*/dags/")
    jane.click(cards["cancelling"], "Cancel")
    jane.click(cards["retrying"], "Retry failed tasks")
    cards["waiting"] = trigger(jane, CARDS, label="waiting", **SECRETS).wait_text("keep trying")
    for label in ("cancelling", "retrying"):
        cards[label].wait_reply("keep trying")
    form = jane.command(f"/trigger {CARDS} label=draft dsn={SECRETS['dsn']}").modal("label")
    for method in ("chat.postMessage", "chat.update"):
        slack.faults.server_error(method, seconds=600)
    runs.mark(airflow, CARDS, run_id_on(cards["unsent"]), "success")
    submit(jane, CARDS, label="no card yet")
    slack.wait(lambda: bot.sql("SELECT 1 FROM messages WHERE kind = 'notice' AND ts IS NULL"), "a notice")
    return form


def use_0_1_0(bot, airflow, proxy, slack, jane, sam, ada):
    """Returns the messages that tests ask for by name, and a form that is left open."""
    named = make_incidents(bot, airflow, slack, jane)
    named |= make_cards(airflow, slack, jane, sam) | make_approvals(airflow, jane, ada)
    sam.click(named["live"], "Cancel").wait_text("right")
    bot.wait_idle()
    return named, leave_work_waiting(bot, airflow, proxy, slack, jane, named)


def preview_days(person, dag_id, days):
    from tests.support.days import preview

    return preview(person, f"{dag_id} for {days}")


def preview_task_change(person, card):
    person.click(card, "Tasks…")
    form = person.modal("Action").choose("Task", "only").choose("Action", "Mark as success")
    form.fill("Reason", "Checked in the warehouse").submit()
    return form.wait_text("Mark only as a success")


def make_failures(airflow, slack, jane, ada, suffix):
    """What each kind of request is then asked about. With the suffix `_guarded`, it needs an approval."""
    cards, failing, reruns = (f"recorded_{name}{suffix}" for name in ("cards", "failing", "reruns"))
    named = {}
    for label in ("retry", "change task"):
        named[label] = card = trigger(jane, cards, label=label)
        if suffix:
            ada.click(card, "Approve")
        fail(airflow, cards, run_id_on(card.wait_text("Queued")))
        card.wait_reply("failed")
    watch(jane, failing)
    for day in (1, 2, 3):
        run = {"dag_run_id": f"day_{day}", "logical_date": f"2025-06-0{day}T00:00:00Z"}
        airflow.api("POST", f"/dags/{reruns}/dagRuns", run)
        fail(airflow, reruns, run["dag_run_id"])
    fail(airflow, failing), fail(airflow, failing)
    named["retry all"] = slack.wait_message(containing=[failing, "2 still failed"])
    return {f"{name}{suffix}": message for name, message in named.items()}


def ask_for_each_change(jane, named, suffix, before_confirming=lambda: None):
    reruns = f"recorded_reruns{suffix}"
    forms = [
        preview_task_change(jane, named[f"change task{suffix}"]),
        preview_days(jane, reruns, "2025-06-01..2025-06-02"),
        preview_days(jane, reruns, "2025-06-03"),
    ]
    before_confirming()
    for form in forms:
        form.submit()
    jane.click(named[f"retry{suffix}"], "Retry failed tasks")
    jane.click(named[f"retry all{suffix}"], "Retry all")
    named[f"trigger{suffix}"] = trigger(jane, f"recorded_cards{suffix}", label="trigger")


def make_ranges(bot, airflow, slack, jane):
    named = {}
    for name, dag_id in (("backfill", "recorded_backfilled"), ("range", "recorded_days")):
        preview_days(jane, dag_id, "2025-06-01..2025-06-04").submit()
        named[name] = slack.wait_message(containing=[dag_id, "at once"])
        slack.wait(lambda dag_id=dag_id: len(runs.run_ids(airflow, dag_id)) >= 2, "its first days")
    fail(airflow, "recorded_days", min(runs.run_ids(airflow, "recorded_days")))
    named["range"].wait_reply("failed")
    slack.wait(lambda: len(runs.run_ids(airflow, "recorded_days")) == 3, "its third day")
    assert len(bot.sql("SELECT 1 FROM ranges WHERE backfill_id IS NOT NULL")) == 1
    return named


def make_plans(bot, slack, jane):
    from tests.support import bookings, oncall

    named = {"booking": bookings.book(jane, "recorded_booked label=booked")}
    command = f"/trigger recorded_booked_guarded daily at {bookings.far_time(jane)}"
    bookings.confirm(jane.command(command).modal("Starts at"))
    status = jane.command("/dag-status recorded_held").wait_text("recorded_held")
    form = jane.click(status, "Pause").modal("Why").fill("Why", "new warehouse")
    assert form.choose("Resume", "In 1 hour").submit().closed
    named["maintenance"] = slack.wait_message(containing="jane.doe paused")
    jane.command(f"/dag-watch recorded_failing digest {oncall.clock_time(jane, hours=6)}").wait_text("gets")
    oncall.make_digest_due(bot, seconds=1)
    return named | {"digest": slack.wait_message(containing="Digest")}


def refuse_write(exchange):
    is_read = re.search(r'/list$|/dry_run|"dry_run": true', f"{exchange.body.decode()} {exchange.path}")
    return None if is_read else Answer.html(503)


def use_0_2_0(bot, airflow, proxy, slack, jane, sam, ada):
    named = {label: trigger(jane, "recorded_cards", label=label) for label in ("live", "succeeded", "cancel")}
    runs.succeed(airflow, "recorded_cards", run_id_on(named["succeeded"].wait_text("Queued")))
    named["succeeded"].wait_reply("succeeded")
    subscribe(jane, "recorded_owned", "Failures")
    fail(airflow, "recorded_owned")
    named["owned"] = slack.wait_message(containing=["Failed", "recorded_owned"])
    sam.click(named["owned"], "I'm on it")
    named["failed"] = trigger(jane, "recorded_cards", label="failed").wait_text("Queued")
    fail(airflow, "recorded_cards", run_id_on(named["failed"]))
    for suffix in ("", "_guarded"):
        named |= make_failures(airflow, slack, jane, ada, suffix)
    named |= make_ranges(bot, airflow, slack, jane) | make_plans(bot, slack, jane)
    ask_for_each_change(jane, named, "_guarded")
    bot.wait_idle()
    form = jane.command("/trigger recorded_cards label=draft").modal("label")
    # From here on Airflow takes no changes, so the requests stay pending.
    ask_for_each_change(jane, named, "", lambda: proxy.before(refuse_write, "(POST|PATCH) .*/dags/"))
    jane.click(named["cancel"], "Cancel")
    named["trigger"].wait_text("keep trying")
    for name in ("retry", "retry all", "change task", "cancel"):
        named[name].wait_reply("keep trying")
    return named, form


# How each release is used, and how the names of its DAGs begin.
RELEASES = {"0.1.0": (use_0_1_0, "released"), "0.2.0": (use_0_2_0, "recorded")}


def dump_database(bot, postgres, prefix):
    foreign = f"dag_id NOT LIKE '{prefix}!_%' ESCAPE '!'"
    bot.sql(f"DELETE FROM endings WHERE run_pk IN (SELECT id FROM runs WHERE {foreign})")
    if prefix != "released":
        bot.sql(f"DELETE FROM range_runs WHERE range_pk IN (SELECT id FROM ranges WHERE {foreign})")
        bot.sql(f"DELETE FROM task_failures WHERE run_pk IN (SELECT id FROM runs WHERE {foreign})")
    for table in ("runs", "dags", *(() if prefix == "released" else ("ranges", "lineages"))):
        bot.sql(f"DELETE FROM {table} WHERE {foreign}")
    if not postgres:
        return "\n".join(sqlite3.connect(bot.folder / "dagbot.db").iterdump())
    command = [find_binaries() / "pg_dump", "--inserts", "--no-owner", postgres.url()]
    dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return re.sub(r"(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n", "", dump)


def dump_surroundings(airflow, slack, named, form, prefix):
    names = {message.ts: name for name, message in named.items()}
    fields = ("channel_id", "ts", "thread_ts", "text", "blocks", "broadcast", "metadata")
    messages = [
        {"name": names.get(message.ts)} | {field: getattr(message, field) for field in fields}
        for channel in slack.workspace.channels.values()
        for message in channel.visible()
    ]
    in_airflow = airflow.sql(
        """SELECT r.dag_id, r.run_id, r.state, r.conf, r.logical_date, r.run_after, r.start_date, r.end_date,
                  r.backfill_id, t.state AS task_state, h.created_at AS asked_at
           FROM dag_run r JOIN task_instance t USING (dag_id, run_id)
           LEFT JOIN hitl_detail h ON h.ti_id = t.id
           WHERE r.dag_id LIKE :pattern ORDER BY r.id""",
        pattern=f"{prefix}%",
    )
    rows = [
        {"recorded_at": datetime.now(UTC)},
        *({"message": message} for message in messages),
        {"modal": form.view},
        *({"run": run._asdict()} for run in in_airflow),
    ]
    return "\n".join(json.dumps(row, ensure_ascii=False, default=datetime.isoformat) for row in rows)


def main(release, dialect, server_record):
    use, prefix = RELEASES[release]
    airflow = Airflow(**json.loads(Path(server_record).read_text())["airflow"])
    with ExitStack() as stack:
        for name in (prefix, f"{prefix}_file"):
            stack.callback(airflow.remove_dags, name)
        stack.callback(runs.forget, airflow, f"{prefix}%")
        airflow.add_dags(prefix, (HERE / release / "dag_file.py").read_text())
        slack, proxy = stack.enter_context(Slack(timeout=45)), Proxy(airflow)
        stack.callback(proxy.close)
        if postgres := dialect == "postgresql" and Postgres.create():
            stack.callback(postgres.destroy)
        settings = {"DAGBOT_DATABASE_URL": postgres.url()} if postgres else {}
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        bot = Bot(folder, slack, proxy, (HERE / release / "settings.toml").read_text(), **settings)
        stack.callback(bot.kill)
        bot.start()
        named, form = use(bot, airflow, proxy, slack, *map(slack.person, ("jane.doe", "sam.lee", "ada.ops")))
        bot.stop()
        assert not bot.errors and not slack.violations
        dumps = {
            "sql": dump_database(bot, postgres, prefix),
            "jsonl": dump_surroundings(airflow, slack, named, form, prefix),
        }
        for suffix, dump in dumps.items():
            dump = dump.replace(str(airflow.home), "/opt/airflow")
            (HERE / release / f"{dialect}.{suffix}").write_text(dump.strip() + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
