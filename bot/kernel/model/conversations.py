"""What Slack's IDs say about a place to post."""


def is_person(slack_id: str) -> bool:
    """A person's ID stands for their DM with the bot."""
    return slack_id.startswith(("U", "W"))


def is_direct(slack_id: str) -> bool:
    return slack_id.startswith("D") or is_person(slack_id)
