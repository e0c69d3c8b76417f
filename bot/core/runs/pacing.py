"""How long a card's progress rests between two readings of its tasks."""

SHORTEST, LONGEST = 2, 60
# More than this takes several requests, or one that is slow.
MANY_TASKS = 100
# Of one API worker's time: a third of the bot's whole budget.
LARGE_RUN_SHARE = 0.03


def by_age(seconds_in_state: float) -> float:
    return min(LONGEST, max(SHORTEST, seconds_in_state / 10))


def by_cost(tasks: int, tasks_in_batch: int, batch_seconds: float) -> float:
    """A large run rests until its part of the batch's reading is paid for. Any other needs no rest for it."""
    return batch_seconds * tasks / tasks_in_batch / LARGE_RUN_SHARE if tasks > MANY_TASKS else 0
