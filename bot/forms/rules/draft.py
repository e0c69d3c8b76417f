"""An open form, and the recent runs from which one may start."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from bot.forms.model import Control, Field, as_text, canonical
from bot.forms.rules.options import LOGICAL_DATE, RUN_ID_KEY
from bot.kernel.model.dags import Dag, DagDetails, Frozen
from bot.kernel.model.runs import Run
from bot.kernel.secrets.values import mask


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
    # The ID of the row that the form changes, when a section opened the form to edit something of its own.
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
        return [field for field in self.fields if not field.is_option]

    @property
    def has_more_options(self) -> bool:
        return any(field.name == LOGICAL_DATE for field in self.fields)

    @property
    def secret_names(self) -> set[str]:
        return {field.name for field in self.fields if field.is_secret}


class Recent(NamedTuple):
    run: Run
    # Masked. Those in which the runs differ; all of them where the runs are alike.
    telling: str
    # Masked. Every value, to be searched.
    values: str


def recent_rows(runs: Sequence[Run], draft: Draft) -> list[Recent]:
    fixed = {RUN_ID_KEY, *(field.name for field in draft.fields if field.control is Control.HIDDEN)}
    confs = [
        {name: value for name, value in mask(run.conf, draft.secret_names).items() if name not in fixed}
        for run in runs
    ]
    # A scheduled run has no conf, which would make every value look like a difference.
    given = [conf for conf in confs if conf]
    names = {name for conf in given for name in conf}
    varying = {name for name in names if len({canonical(conf.get(name)) for conf in given}) > 1}
    return [
        Recent(
            run, _words({name: conf[name] for name in conf if name in varying}) or _words(conf), _words(conf)
        )
        for run, conf in zip(runs, confs, strict=True)
    ]


def had_own_date(run: Run) -> bool:
    """Whether it was for another time than the one at which it was started."""
    moment = run.started_at or run.due_at
    if run.logical_date is None:
        return False
    return run.run_type != "manual" or bool(moment and abs(moment - run.logical_date) > timedelta(hours=1))


def _words(conf: dict[str, Any]) -> str:
    filled = ((name, as_text(value)) for name, value in conf.items() if value is not None)
    return ", ".join(f"{name}={' '.join(text[:1000].split())}" for name, text in filled)
