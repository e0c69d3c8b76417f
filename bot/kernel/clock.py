"""The bot's own clock."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo


def now() -> datetime:
    return datetime.now(UTC)


def today(zone: str) -> date:
    return now().astimezone(ZoneInfo(zone)).date()


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def since(moment: datetime) -> float:
    return (now() - moment).total_seconds()
