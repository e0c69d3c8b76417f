"""A direct message to the bot, or an @mention of it: the status of what it names, or else help."""

from bot.core.text.mentions import status_query
from bot.core.text.status_query import DAG_LISTS, RUN_LISTS
from bot.engine.dags import lookup
from bot.engine.reports.status import Status
from bot.handlers.calls import Call
from bot.handlers.chains import reply_with_chain
from bot.handlers.listeners import Listeners
from bot.slack.views.help import introduction


def register(listen: Listeners, status: Status) -> None:
    def answer_message(call: Call) -> None:
        dag_ids = [dag.dag_id for dag in lookup.visible(call.engine, call.actor)]
        query = status_query(call.text, dag_ids, RUN_LISTS + DAG_LISTS)
        if query is None:
            commands = call.engine.settings.file.commands
            call.reply(introduction(commands.trigger, commands.status, commands.watch))
        else:
            reply_with_chain(call, *status.answer(call.actor, query))

    listen.event("app_mention", answer_message)
    listen.event("message", answer_message)
