"""An open form. Every change makes a new draft, so a view and its draft always belong together."""

import secrets
from datetime import datetime
from typing import Any, NamedTuple, Self

from bot.core.forms.model import Control, Field
from bot.core.forms.options import AT, DAYS, LOGICAL_DATE, OPTIONS
from bot.core.model.dags import Dag, DagDetails, Frozen


class Page(NamedTuple):
    # Where it starts and stops among the fields.
    start: int = 0
    stop: int = 0
    number: int = 1
    of: int = 1

    @property
    def is_last(self) -> bool:
        return self.number == self.of


class Sealed(Frozen):
    """What an open modal holds, as `store/drafts.py` keeps it. It may hold secrets."""

    # The same for every draft of one form, and part of each input's ID.
    form_id: str
    version: str = ""
    # The key that its stored drafts are encrypted with. Only the view in Slack keeps it.
    seal: str = ""
    dag: Dag

    def but(self, **changes: Any) -> Self:
        seal = self.seal or secrets.token_hex(32)
        return self.model_copy(update={"version": secrets.token_hex(4), "seal": seal, **changes})

    @property
    def key(self) -> str:
        """All that is needed to find and read it."""
        return f"{self.form_id}:{self.version}:{self.seal}"


class Draft(Sealed):
    # The Airflow's name to show, where there are several.
    env_label: str = ""
    needs_approval: bool = False
    fields: tuple[Field, ...]
    signature: str
    wants_run_id: bool = False
    # The DAG's own, so that a warning about them does not depend on Airflow answering in time.
    start_date: datetime | None = None
    end_date: datetime | None = None
    page: Page = Page()
    # Plain text, shown above the fields.
    notices: tuple[str, ...] = ()
    # The value of a Retry button, when retrying an earlier run may serve better than a new one.
    retry: str = ""
    # By key. With any, they are on the screen in place of the fields, and submitting overrules them.
    cautions: dict[str, str] = {}
    # The booking that it changes.
    replaces: int | None = None

    @property
    def details(self) -> DagDetails:
        """As they were when the form opened."""
        return DagDetails(dag=self.dag, start_date=self.start_date, end_date=self.end_date)

    @property
    def on_page(self) -> list[Field]:
        fields = () if self.cautions else self.fields[self.page.start : self.page.stop]
        return [f for f in fields if f.control is not Control.HIDDEN]

    @property
    def declared(self) -> list[Field]:
        return [field for field in self.fields if field.name not in OPTIONS]

    @property
    def has_days_option(self) -> bool:
        return any(field.name == DAYS for field in self.fields)

    @property
    def is_booking(self) -> bool:
        return any(field.name == AT for field in self.fields)

    @property
    def has_more_options(self) -> bool:
        return any(field.name == LOGICAL_DATE for field in self.fields)

    @property
    def secret_names(self) -> set[str]:
        return {field.name for field in self.fields if field.is_secret}
