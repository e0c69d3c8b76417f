"""How a call to Airflow fails. Each message is fit to show, and never holds a credential."""

from bot.kernel.errors import Refusal


class AirflowError(Refusal):
    pass


class Unavailable(AirflowError):
    """Down, slow, an error page, or sign-in failed. A write may or may not have happened; try again."""


class NotFound(AirflowError):
    """Airflow itself says that it has no such thing. A proxy's 404 page is `Unavailable`."""


class Conflict(AirflowError):
    """HTTP 409."""


class Forbidden(AirflowError):
    """The bot is signed in, but its account may not do this."""


class Rejected(AirflowError):
    """Airflow understood and said no; the same call would fail again."""


class ServerError(Unavailable):
    """HTTP 500, which may be about this one request."""


class SignInFailed(Unavailable):
    """The credentials were refused or could not be had. A setting is likely wrong."""


def is_outage(error: Exception) -> bool:
    """Whether a request about any other DAG or run would probably fail too."""
    return isinstance(error, Unavailable) and not isinstance(error, ServerError)
