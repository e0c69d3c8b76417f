"""Results at the size limit, in the shapes that take the most memory."""

import json
from datetime import date
from itertools import count, product
from string import ascii_letters, digits

from bot.kernel.model.xcoms import MAX_BYTES, Obstacle

EMOJI = "😀"
DAY = date(2026, 12, 29).isoformat()


def fill(items, opening="[", closing="]", size=MAX_BYTES):
    """JSON with as many of these items as fit."""
    taken, room = [], size - len(opening.encode()) - len(closing) + 1
    for item in items:
        if (room := room - len(item.encode()) - 1) < 0:
            break
        taken.append(item)
    return opening + ",".join(taken) + closing


def repeated(item, opening="[", closing="]", size=MAX_BYTES):
    return fill((item for _ in count()), opening, closing, size)


def names():
    return ("".join(name) for length in count(2) for name in product(ascii_letters + digits, repeat=length))


def text(unit, start=EMOJI):
    """One emoji makes Python keep every character of a text in four bytes."""
    unit_size = len(json.dumps(unit, ensure_ascii=False).encode()) - 2
    return json.dumps(start + unit * ((MAX_BYTES - len(start) - 40) // unit_size), ensure_ascii=False)


def wrapped(name, data):
    return f'{{"__classname__":"{name}","__version__":1,"__data__":{data}}}'


def _indented(depth):
    return json.dumps(json.loads("[" * depth + "]" * depth), indent=2)


def _after_twenty_secrets(value):
    """Only the first 20 secrets are masked whole, so this one is searched through."""
    return f'[{json.dumps([f"pw=secret-{n}" for n in range(20)])},{value[:-1200]}"]'


# Each gives the JSON of a value, or a list of those for the copies of a mapped task.
SHAPES = {
    "digits": lambda: repeated("1"),
    "short texts": lambda: fill(f'"{name}"' for name in names()),
    "empty lists": lambda: repeated("[]"),
    "empty mappings": lambda: repeated("{}"),
    "tiny lists": lambda: repeated("[1]"),
    "tiny records": lambda: repeated('{"a":1}'),
    "ordinary records": lambda: fill(
        f'{{"id":{n},"at":"{DAY} 06:{n % 60:02}:00","region":"north","sales":{n}.5}}' for n in count()
    ),
    "records with different keys": lambda: fill(f'{{"{name}":1}}' for name in names()),
    "sparse table": lambda: fill(f'{{"c{n % 100}":"{"x" * 170}"}}' for n in count()),
    "wide table": lambda: repeated(fill((f'"{name}":[]' for name in names()), "{", "}", 130_000)),
    "one wide row": lambda: repeated("1", "[[", "]]"),
    "wide mapping": lambda: fill((f'"{name}":[]' for name in names()), "{", "}"),
    "mapping of records": lambda: fill((f'"{name}":{{"a":1}}' for name in names()), "{", "}"),
    "sorted mapping": lambda: fill((f'"{EMOJI}{n:090}":1' for n in range(50_000)), "{", "}"),
    "columns and data": lambda: repeated("[1,2]", '{"columns":["a","b"],"data":[', "]}"),
    "Airflow 2's indented lists": lambda: f"[{','.join([_indented(20)] * (MAX_BYTES // 41 - 1))}]",
    "Airflow 3's deep lists": lambda: repeated("[" * 50 + "]" * 50),
    "Airflow 3's one deep list": lambda: repeated('"abcdefgh"', "[" * 100, "]" * 100),
    "one large cell": lambda: repeated(f'{{"pw":1,"{EMOJI}":[]}}', '{"a":{"b":[', "]}}"),
    "text": lambda: text("abcd "),
    "text of emojis": lambda: text(EMOJI),
    "text of lines": lambda: text("a\n"),
    "text in a cell": lambda: "[" + text("abcd ", f"={EMOJI}") + "]",
    "text as a key": lambda: '{"a":1,' + text("abcd ") + ":1}",
    "text of secrets": lambda: text("pw=a\n", f"{EMOJI} "),
    "text with one secret": lambda: _after_twenty_secrets(text("abcd ", f"{EMOJI} pw=a ")),
    "text with the run's secret": lambda: text("abcdefgh run-secret "),
    "text that its masks lengthen": lambda: '{"pw":"wxyz\\nstuv","a":' + text(f"wxyz stuv {'a' * 25} ") + "}",
    "secrets of many lines": lambda: json.dumps(
        [{"pw": "\n".join(f"'{n}\"{line:x}é" for line in range(1500))} for n in range(20)]
    ),
    "long secret": lambda: '{"password":' + text("abcd\n") + "}",
    "many secrets": lambda: fill(f'"pw={name}"' for name in names()),
    "column of secrets": lambda: repeated("[1]", '[["pw"],'),
    "mapped task": lambda: [repeated("[[]]", size=MAX_BYTES // 50)] * 50,
    "Airflow 3's dates": lambda: repeated(wrapped("datetime.date", f'"{DAY}"'), size=4 * MAX_BYTES),
    "Airflow 3's tuple": lambda: wrapped("builtins.tuple", repeated("1", f'["{EMOJI}",', size=MAX_BYTES - 2)),
    "Airflow 2's dates": lambda: repeated(f'"datetime.date@version=2({DAY})"', size=2 * MAX_BYTES),
    "Airflow 2's tuple of dates": lambda: text(f"datetime.date@version=2({DAY}),"),
    "Airflow 2's tuple of lists": lambda: repeated("[]", '"(', ')"', size=1_000_000),
    "Airflow 2's tuple of tuples": lambda: repeated(
        "(ab)", f'"(({EMOJI}),', ')"', size=MAX_BYTES * 5 // 7 - 9
    ),
}
TOO_MUCH = {
    "one byte over": (lambda: json.dumps("a" * (MAX_BYTES - 1)), Obstacle.TOO_LARGE),
    "a huge text": (lambda: json.dumps(EMOJI + "a" * 4 * MAX_BYTES), Obstacle.TOO_LARGE),
    "several long texts": (lambda: f"[{','.join([text('abcd ')] * 4)}]", Obstacle.TOO_LARGE),
    "a huge list": (lambda: json.dumps(["a" * 100] * 500_000), Obstacle.TOO_LARGE),
    "a million levels": (lambda: "[" * 10**6 + "]" * 10**6, Obstacle.TOO_DEEP),
    "a file of masks": (lambda: repeated("[1,1,1,1]", '[["pw","pw","pw","pw"],'), Obstacle.FILE_TOO_LARGE),
    "a text of masks": (lambda: '{"pw":"wxyz\\nstuv","a":' + text("wxyz") + "}", Obstacle.TEXT_TOO_LONG),
}
