"""Short ways to write Block Kit in the sandbox's tests."""

import pytest
from slack_sdk.errors import SlackApiError


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, verbatim=False, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": verbatim}, **more}


def option(text):
    return {"text": plain(text), "value": text}


def options(*texts):
    return [option(text) for text in texts]


def button(text, **more):
    return {"type": "button", "text": plain(text), "action_id": text, **more}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def field(label, kind="plain_text_input", block=None, **element):
    element = {"type": kind, "action_id": label, **element}
    return {"type": "input", "block_id": label, "label": plain(label), "element": element, **(block or {})}


def modal(*blocks, **more):
    frame = {"type": "modal", "callback_id": "form", "title": plain("Form"), "submit": plain("Go")}
    return {**frame, "blocks": list(blocks), **more}


def opens(app, view):
    @app.command("/trigger")
    def open_view(ack, client, body):
        ack()
        client.views_open(trigger_id=body["trigger_id"], view=view)


def refusal(call, **arguments):
    with pytest.raises(SlackApiError) as caught:
        call(**arguments)
    return caught.value.response["error"]


def violations(slack):
    return [violation.kind for violation in slack.violations]
