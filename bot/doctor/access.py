"""Explains what one person may do, by asking the policy that the bot itself asks."""

import re
from collections.abc import Iterator, Sequence

from bot.doctor.findings import Finding, failure, ok
from bot.kernel import text
from bot.kernel.model.dags import Dag
from bot.kernel.policy import TRIGGER_OR_RETRY, Person, Policy, Right, Rule, quoted
from bot.slack.directory import Directory
from bot.slack.gateway import Gateway, SlackError


def explain_access(
    policy: Policy,
    slack: Gateway,
    dags: Sequence[Dag],
    who: str | None,
    dag_id: str | None,
    channel: str | None,
) -> Iterator[Finding | str]:
    user_id, channel_id = slack_id(who, "UW"), slack_id(channel, "CGD")
    if not user_id:
        yield failure("--person needs a Slack user ID.", "In their profile, choose “Copy member ID”.")
        return
    if channel and not channel_id:
        yield failure("--channel needs a Slack channel ID.", "Copy it from the end of the channel's details.")
        return
    try:
        slack.user(user_id)
        person = Directory(slack, policy.groups).person(user_id, certain=True)
    except SlackError as error:
        text = f"Slack did not say who {user_id} is ({error.code}), so the bot would refuse them."
        yield failure(text, "Check the ID, and the findings about Slack above.")
        return
    yield ok(_describe(person))
    chosen: Sequence[Dag | None] = _named(dags, dag_id) if dag_id else [None]
    if dag_id:
        yield from check_dag_exists(dags, dag_id)
    several = len({dag.airflow for dag in dags}) > 1
    for dag in chosen:
        subject = (dag.dag_id + (f" in {dag.airflow}" if several else "")) if dag else "at least one DAG"
        yield f"For {subject}, {f'in channel {channel_id}' if channel_id else 'outside any channel'}:"
        yield from _rights(policy, person, dag, channel_id)
        yield from (f"  {rule.name} {_fit(rule, person, dag, channel_id)}." for rule in policy.rules)


def check_dag_exists(dags: Sequence[Dag], dag_id: str) -> Iterator[Finding]:
    if not _named(dags, dag_id):
        near = text.rank(dag_id, [text.simplify(dag.dag_id) for dag in dags], 1)
        fix = f"Did you mean {dags[near[0]].dag_id}?" if near else "Check the name, and the findings above."
        yield failure(f"No Airflow shows the bot a DAG named {dag_id}.", fix)


def slack_id(text: str | None, initials: str) -> str | None:
    """As copied from Slack: bare, or as a mention."""
    match = re.fullmatch(rf"<?[@#]?([{initials}](?=\w*\d)\w+)(\|.*)?>?", (text or "").strip().upper())
    return match[1] if match else None


def _named(dags: Sequence[Dag], dag_id: str) -> list[Dag]:
    name = dag_id.strip()
    exact = [dag for dag in dags if dag.dag_id == name]
    return exact or [dag for dag in dags if dag.dag_id.lower() == name.lower()]


def _describe(person: Person) -> str:
    kind = "a member" if person.is_member else "a guest, a bot or from another workspace"
    groups = f", in {', '.join(sorted(person.groups))}" if person.groups else ""
    return f"{person.name} ({person.id}) is {kind if person.is_active else 'deactivated'}{groups}."


def _rights(policy: Policy, person: Person, dag: Dag | None, channel: str | None) -> Iterator[str]:
    for right in Right:
        decision = policy.decide(person, right, dag, channel)
        answer = "yes" if decision.allowed else "no"
        if not decision.allowed and (own := policy.decide(person, right, dag, channel, own_run=True)).allowed:
            answer, decision = "only their own runs", own
        reason = decision.reason if decision.allowed else f"They are told: {decision.reason}"
        yield f"  {right}: {answer}. {reason}"
    may_post = "yes" if policy.decide(person, TRIGGER_OR_RETRY, dag, channel).allowed else "no"
    yield (
        f"  Subscribing a channel, sharing, and taking any alert: {may_post}. "
        f"These need {quoted(TRIGGER_OR_RETRY)}."
    )
    if dag and policy.needs_second_person(dag):
        yield "  A run of this DAG needs a second person's approval."


def _fit(rule: Rule, person: Person, dag: Dag | None, channel: str | None) -> str:
    if dag and not rule.covers(dag):
        return "does not cover this DAG"
    if not rule.who:
        return "asks for a second person"
    if not rule.names(person):
        return "does not name them"
    if not rule.holds_in(channel):
        return f"holds only in {', '.join(rule.channels)}"
    return f"grants them {', '.join(rule.allow)}"
