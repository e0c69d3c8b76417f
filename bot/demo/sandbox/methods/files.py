"""files.* and the upload between the two calls."""

import asyncio

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.methods.conversations import joined_channel
from bot.demo.sandbox.shapes import length
from bot.demo.sandbox.state import State
from bot.demo.sandbox.workspace import BOT_USER_ID, File

ALT_TEXT_LIMIT = 1000
# Slack answers first and shares the file later, so later messages can overtake it.
PROCESSING_SECONDS = 0.3


def upload_url(state: State, arguments: Json) -> Json:
    if state.uploads_disabled:
        raise Refusal("file_uploads_disabled")
    alt_text = arguments.get("alt_txt", "")
    if length(alt_text) > ALT_TEXT_LIMIT:
        raise Refusal("alt_txt_too_large", malformed=True)
    file = File(state.workspace.new_id("F"), arguments["filename"], arguments["length"], alt_text=alt_text)
    state.workspace.files[file.id] = file
    return {"file_id": file.id, "upload_url": f"{state.url}/upload/{file.id}"}


def receive(state: State, file_id: str, content: bytes) -> Json:
    file = state.workspace.files.get(file_id)
    if file is None or file.completed:
        raise Refusal("file_not_found", malformed=True)
    if len(content) != file.length:
        raise Refusal("invalid_length", f"announced {file.length} bytes, sent {len(content)}", malformed=True)
    file.content = content
    return {}


def complete(state: State, arguments: Json) -> Json:
    channel = joined_channel(state, arguments["channel_id"]) if arguments.get("channel_id") else None
    if channel and channel.archived:
        raise Refusal("posting_to_channel_denied")
    files = [_uploaded(state, entry) for entry in arguments["files"]]
    for file, entry in zip(files, arguments["files"], strict=True):
        file.completed = True
        file.title = entry.get("title") or file.name

    def share() -> None:
        for file in files:
            file.processed = True
        # Slack reports no error for alt text on a file that is no picture, and never shares that file.
        shared = [file for file in files if file.is_picture or not file.alt_text]
        if channel and shared:
            parent = channel.stored(arguments.get("thread_ts"))
            comment = arguments.get("initial_comment", "")
            state.messages.add(channel, BOT_USER_ID, comment, thread_ts=parent and parent.ts, files=shared)
        state.journal.changed()

    asyncio.get_running_loop().call_later(PROCESSING_SECONDS, share)
    return {
        "files": [
            {"id": file.id, "name": file.name, "title": file.title, "mimetype": ""}
            | dict.fromkeys(("url_private", "permalink"), f"{state.url}/files/{file.id}")
            for file in files
        ]
    }


def _uploaded(state: State, entry: object) -> File:
    file = state.workspace.files.get(str(entry.get("id"))) if isinstance(entry, dict) else None
    if file is None or file.content is None or file.completed:
        raise Refusal("file_not_found")
    return file
