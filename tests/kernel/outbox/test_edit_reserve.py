"""Slack allows few edits a minute. Progress must leave some for the edits that show an ending."""

import os
from contextlib import closing

from bot.app.serve import build_engine
from bot.kernel.database import staleness, tables
from bot.kernel.database.staleness import Redraw
from bot.kernel.jobs import leases
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData
from bot.kernel.outbox.send import Sender
from bot.kernel.outbox.views import note
from bot.kernel.settings.load import load_settings
from bot.slack.rate_limits import Budgets
from tests.support.bot import Bot


def test_routine_edits_stop_short_of_the_reserve_and_urgent_ones_use_it(slack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # No Airflow is asked, so its address is one that nothing listens on.
    airflow = {"AIRFLOW_URL": os.environ["SLACK_API_URL"], "AIRFLOW_TOKEN": "unused"}
    for name, value in Bot(tmp_path, slack, **airflow).settings.items():
        monkeypatch.setenv(name, value)
    engine, channel, seconds = build_engine(load_settings()), slack.channel(), 1000
    engine.slack.budgets = Budgets(timer=lambda: seconds)
    sender = Sender(engine)

    def change(number, text, redraw):
        with engine.db.write() as db:
            for index in range(number):
                posted = slack.state.messages.post(channel, note("old").payload())
                data = MessageData(markup=text)
                row = outbox.add(db, f"{text}:{index}", NOTE_MESSAGE, "default", channel.id, data=data)
                outbox.rows.update(db, row.id, ts=posted.ts, due_at=None, is_urgent=False)
                staleness.mark(db, outbox.c.id == row.id, redraw)

    def edited():
        """Sends all that the budget allows, eight at a time as the worker does, and counts what is shown."""
        while True:
            with engine.db.write() as db:
                batch = [pk for pk in sender.pick(db, [])[:8] if leases.claim(db, tables.messages, pk)]
            if not batch:
                break
            for pk in batch:
                sender.deliver(pk)
        return {text: len(slack.messages(containing=text)) for text in ("progress", "ending")}

    with closing(engine.db):
        change(30, "progress", Redraw.ROUTINE)
        assert edited() == {"progress": 15, "ending": 0}
        change(12, "ending", Redraw.NOW)
        assert edited() == {"progress": 15, "ending": 10}
        # What is earned next goes to the endings, and then refills the reserve before progress gets any.
        seconds += 12
        assert edited() == {"progress": 15, "ending": 12}
        seconds += 12
        assert edited() == {"progress": 23, "ending": 12}
    assert not slack.violations
