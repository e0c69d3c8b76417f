"""What a failed reply means: Airflow's own word, or that of something in front of it."""

from bot.airflow.errors import AirflowError, Conflict, Forbidden, NotFound, Rejected, ServerError, Unavailable
from bot.airflow.http.transport import Reply, Transport
from bot.core.security.redaction import redact

# What web frameworks say about an address that they do not know, as opposed to a missing DAG or run.
_NO_SUCH_ADDRESS = ("Not Found", "The requested URL was not found", "API route not found")


def reason_in(reply: Reply) -> str:
    """Airflow's explanation; empty when the reply is not from its API."""
    fields = reply.fields
    # Airflow 2 often has only a title.
    detail = fields.get("detail") or (fields.get("title") if "detail" in fields else None)
    if isinstance(detail, list):
        # Each item also holds the refused input, which may be a secret.
        detail = "; ".join(str(item.get("msg")) for item in detail if isinstance(item, dict))
    elif isinstance(detail, dict):
        detail = detail.get("reason") or detail.get("message")
    if not isinstance(detail, str) or detail.startswith(_NO_SUCH_ADDRESS):
        return ""
    # Later paragraphs quote the schema and the values.
    return redact(detail.strip().partition("\n\n")[0]).rstrip(".")


def error_for(transport: Transport, reply: Reply) -> AirflowError:
    label = transport.label
    # Airflow or a proxy before it may say so, and either would say it again.
    if reply.status == 413:
        return Rejected(f"{label} refused the request as too large (HTTP 413). Shorten its values.")
    reason = reason_in(reply)
    if not reason or reply.status not in (400, 403, 404, 406, 409, 422):
        return error_page(transport, reply)
    if reply.status == 403:
        return Forbidden(f"{label} does not let the bot's account do this. Tell {transport.contact}.")
    if reply.status == 404:
        return NotFound(f"{label} cannot find that: {reason}.")
    return (Conflict if reply.status == 409 else Rejected)(f"{label} refused: {reason}.")


def error_page(transport: Transport, reply: Reply) -> Unavailable:
    label = transport.label
    if 300 <= reply.status < 400:
        return Unavailable(
            f"{label} answered with a redirect. Ask {transport.contact} to check its address and sign-in."
        )
    kind = "an error" if reply.status >= 400 else "a page that is not its API"
    error = ServerError if reply.status == 500 else Unavailable
    return error(f"{label} answered with {kind} (HTTP {reply.status}). Try again in a minute.")
