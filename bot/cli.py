"""The `dagbot` command. Each subcommand imports what it needs, so that none pays for the others."""

import os
import sys
from datetime import datetime
from importlib.metadata import version
from typing import Annotated

import typer

from bot.app.audit import Format, print_audit
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.database.migrations import NewerDatabase
from bot.kernel.settings.load import SettingsError, load_settings

cli = typer.Typer(
    help="A Slack bot that starts and follows Apache Airflow pipelines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_EXTRAS = {"psycopg": "postgres", "aiohttp": "demo", "psutil": "demo", "yaml": "demo", "uv": "demo"}


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"dagbot {version('dagbot')}")
        raise typer.Exit


@cli.callback()
def options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@cli.command()
def setup(
    url: Annotated[
        str | None, typer.Option(help="For HTTP mode: the address at which Slack can reach the bot.")
    ] = None,
    manifest: Annotated[bool, typer.Option("--manifest", help="Print only the manifest, as JSON.")] = False,
) -> None:
    """Print the link that creates the Slack app, and the steps after it."""
    from bot.doctor.setup import run

    print(run(url, manifest))


@cli.command()
def serve() -> None:
    """Run the bot."""
    settings = load_settings()
    from bot.app.serve import serve as run

    run(settings)
    # A thread may still be waiting on a hung server. Its row is in the store, so nothing is lost.
    os._exit(0)


@cli.command()
def demo(
    real_slack: Annotated[
        bool, typer.Option("--real-slack", help="Use your Slack, not the sandbox.")
    ] = False,
    port: Annotated[int | None, typer.Option(help="The sandbox's port; any free one by default.")] = None,
) -> None:
    """Start a real Airflow, the bot and a local Slack."""
    from bot.demo.run import run

    run(real_slack, port)


@cli.command()
def doctor(
    person: Annotated[str | None, typer.Option(help="A Slack user ID whose access to explain.")] = None,
    dag: Annotated[str | None, typer.Option(help="The DAG to check, and to explain it for.")] = None,
    channel: Annotated[str | None, typer.Option(help="The channel ID to explain it in.")] = None,
    post_to: Annotated[
        str | None, typer.Option(metavar="USER_ID", help="Send this person a sample of every message.")
    ] = None,
) -> None:
    """Check the set-up and say how to fix it. Changes nothing, and posts only with --post-to."""
    from bot.doctor.run import run

    raise typer.Exit(run(person, dag, channel, post_to))


@cli.command()
def audit(
    person: Annotated[str | None, typer.Option(help="A Slack user name or ID.")] = None,
    dag: Annotated[str | None, typer.Option(help="A DAG, or a pattern such as sales_*.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first day, in UTC.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last day, in UTC.")
    ] = None,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TABLE,
) -> None:
    """Print who did what."""
    print_audit(person, dag, since, until, form)


def main() -> None:
    try:
        cli(prog_name="dagbot")
    except (SettingsError, NewerDatabase) as error:
        sys.exit(str(error))
    except StoreUnavailable as error:
        sys.exit(f"The database (DAGBOT_DATABASE_URL) cannot be used: {error.cause}")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        sys.exit(f"This needs an extra: pip install 'dagbot[{_EXTRAS[error.name]}]'")
