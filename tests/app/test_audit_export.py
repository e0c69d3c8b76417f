"""`dagbot audit` prints as it reads."""

import csv
import json
from contextlib import closing

import pytest

from bot.app.audit import Format, print_audit
from bot.kernel.database import audit
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.policy import Person

READERS = {
    Format.JSON: lambda out: [row["detail"] for row in json.loads(out)],
    Format.CSV: lambda out: [row["detail"] for row in csv.DictReader(out.splitlines())],
    Format.TABLE: lambda out: [line.split()[-1] for line in out.splitlines()[1:]],
}


@pytest.mark.parametrize("form", Format)
@pytest.mark.parametrize("count", [0, 9, 10])
def test_every_row_is_printed_once_and_before_the_last_page_is_read(
    tmp_path, monkeypatch, capsys, form, count
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAGBOT_DATABASE_URL", url := f"sqlite:///{tmp_path / 'dagbot.db'}")
    monkeypatch.setattr(audit, "PAGE", 3)
    details = ["x" * (number + 1) for number in range(count)]
    with closing(Database(url)) as db:
        migrate(db)
        with db.write() as connection:
            for detail in details:
                for name in ("jane", "sam"):
                    audit.record(connection, Person("U1", name), None, "trigger", "done", detail=detail)
    printed, read = [], Database.read

    def noting(self):
        printed.append(capsys.readouterr().out)
        return read(self)

    monkeypatch.setattr(Database, "read", noting)
    print_audit("jane", None, None, None, form)
    assert READERS[form]("".join(printed) + capsys.readouterr().out) == details
    assert not details or details[8] in printed[-1]
