"""A DAG's recent runs, as rows from which one is chosen to start a form."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from bot.core.forms.draft import Draft
from bot.core.forms.model import Control, as_text, canonical
from bot.core.forms.options import RUN_ID_KEY
from bot.core.model.runs import Run
from bot.core.security.secrets import mask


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
