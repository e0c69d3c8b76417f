"""What a DAG or a run waits for, sent after its status."""

from bot.features.upstream.model import Subject
from bot.features.upstream.service import follow_up
from bot.kernel.listeners import Call
from bot.kernel.model.dags import DagRef
from bot.runs.sections import FollowUp


def _send_chain(call: Call, dag: DagRef, run_id: str) -> None:
    follow_up(call.engine, call.actor, Subject(*dag, run_id), call.reply_further)


SECTIONS = (FollowUp(_send_chain),)
