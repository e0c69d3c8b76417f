"""kill -9 at each point between a submission and its notice."""

import pytest

from tests.support import runs
from tests.support.bot import run_id_on, submit
from tests.support.proxy import DROP

DAG = "held_crash"
TRIGGER = f"POST .*/{DAG}/dagRuns$"
UNFINISHED = "SELECT 1 FROM messages WHERE due_at NOTNULL UNION SELECT 1 FROM jobs WHERE kind LIKE 'diag%'"


def is_card(arguments):
    return not arguments.get("thread_ts")


def is_notice(arguments):
    return bool(arguments.get("thread_ts"))


# Each arranges for `kill` to be called at its point.
POINTS = {
    "before Airflow hears": lambda kill, slack, proxy: proxy.before(lambda _: kill() or DROP, TRIGGER, 1),
    "after Airflow made the run": lambda kill, slack, proxy: proxy.after(lambda _: kill(), TRIGGER, 1),
    "before the card": lambda kill, slack, proxy: slack.faults.before(
        "chat.postMessage", kill, then_drop=True, when=is_card
    ),
    "after the card": lambda kill, slack, proxy: slack.faults.after("chat.postMessage", kill, when=is_card),
    # Only once the run exists, as the bot also reads the tasks of earlier runs.
    "while reading its tasks": lambda kill, slack, proxy: proxy.after(
        lambda _: proxy.after(lambda _: kill(), "taskInstances", 1), TRIGGER, 1
    ),
    "before the notice": lambda kill, slack, proxy: slack.faults.before(
        "chat.postMessage", kill, then_drop=True, when=is_notice
    ),
    "after the notice": lambda kill, slack, proxy: slack.faults.after(
        "chat.postMessage", kill, when=is_notice
    ),
    "after the last edit": lambda kill, slack, proxy: slack.faults.after(
        "chat.update", kill, when=lambda edit: "Succeeded" in edit["text"]
    ),
}


def test_one_run_one_card_and_one_notice_wherever_the_bot_dies(start_bot, airflow3, proxy_for, slack, jane):
    runs.forget(airflow3, DAG)
    proxy, deaths = proxy_for(airflow3), []
    bot = start_bot(proxy)

    def kill(*_):
        bot.kill()
        deaths.append(True)

    def surviving(find):
        def poll():
            if bot.process.poll() is not None:
                # Saves waiting for the dead one's leases, which the replicas' tests do.
                for table in ("environments", "jobs", "messages"):
                    bot.sql(f"UPDATE {table} SET lease_until = NULL")
                bot.start(wait=False)
            return find()

        return slack.wait(poll, timeout=120)

    for number, (point, arrange) in enumerate(POINTS.items(), 1):
        arrange(kill, slack, proxy)
        form = jane.command(f"/trigger {DAG}").modal("label")
        form.fill("label", point).submit()
        (card,) = surviving(lambda point=point: slack.messages(containing=[point, "Queued"]))
        runs.succeed(airflow3, DAG, run_id_on(card))
        surviving(
            lambda card=card, number=number: (
                card.replies and "Succeeded" in card.text and len(deaths) == number
            )
        )
        surviving(lambda: bot.status_of("/readyz") == 200 and not bot.sql(UNFINISHED))

    bot.wait_idle()
    cards = slack.messages()
    assert sorted(map(run_id_on, cards)) == sorted(runs.run_ids(airflow3, DAG))
    assert [len(card.replies) for card in cards] == [1] * len(POINTS)
    # A killed bot cannot acknowledge.
    slack.violations[:] = [one for one in slack.violations if one.kind != "missed_ack"]


@pytest.mark.parametrize("repeat", ["submitted again", "delivered twice"])
def test_the_same_view_makes_one_run(bot3, airflow3, slack, jane, repeat):
    runs.forget(airflow3, DAG)
    if repeat == "submitted again":
        assert submit(jane, DAG).replay().closed
    else:
        form = jane.command(f"/trigger {DAG}").modal("label")
        slack.deliver_twice()
        assert form.submit().acked
    card = slack.wait_message(containing="Queued")
    bot3.wait_idle()
    assert runs.run_ids(airflow3, DAG) == [run_id_on(card)]
    assert slack.messages() == [card]
