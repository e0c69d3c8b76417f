import json
import shlex
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.kernel.secrets.redaction import MASK, redact


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://etl:{}@db:5432/sales",
        "redis://:{}@cache",
        "host=db password={} dbname=sales",
        "Server=db;Pwd={};Database=sales",
        "PGPASSWORD={} psql -h db",
        "export AWS_SECRET_ACCESS_KEY={}",
        "{{'api_key': {}, 'rows': 3}}",
        "client_secret: {}",
        "Authorization: {}",
        "sent Bearer {} twice",
        "tool --access-token {} --rows 3",
        "curl -u etl:{} https://example.com",
        "mysql -u etl -p{} sales",
        "ALTER USER etl IDENTIFIED BY {}",
        "https://example.com/f?X-Amz-Signature={}&page=2",
        "https://example.com/f?token={}&page=2",
        "https://hooks.slack.com/{}",
        "<password>{}</password>",
    ],
)
def test_a_credential_goes_and_the_text_around_it_stays(template):
    assert redact(template.format("hunter2Xy9")) == template.format(MASK)


@pytest.mark.parametrize("quoted", ['"two words"', "'two words'", r'"a \" quote"', r"\"two words\""])
def test_a_quoted_value_goes_whole(quoted):
    assert redact(f"password={quoted} rows=3") == f"password={MASK} rows=3"


@pytest.mark.parametrize("prefix", ["xoxb-", "ghp_", "eyJ", "ya29.", "sk-", "AKIA"])
def test_a_token_is_known_by_its_look(prefix):
    assert redact(f"refused {prefix}{'A1' * 8} today") == f"refused {MASK} today"


@pytest.mark.parametrize(
    "text",
    [
        'password authentication failed for user "etl"',
        "max_tokens=100 secret_name=prod",
        "InvalidToken: the signature differs",
        "KeyError: 'password'",
        "password=None",
        "Basic authentication is off",
        "https://example.com:8080/users/a@example.com",
        "the task-with-a-rather-long-name failed",
    ],
)
def test_talk_of_secrets_stays(text):
    assert redact(text) == text


def test_a_short_secret_goes_only_as_a_word():
    assert redact("PIN 12 in row 3124", ["12"]) == f"PIN {MASK} in row 3124"


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="ZQ"), max_size=12),
    st.sampled_from(
        [str, repr, json.dumps, quote, quote_plus, shlex.quote, lambda text: json.dumps(repr(text))]
    ),
)
def test_a_given_secret_goes_however_it_is_escaped(middle, spell):
    secret = f"ZQZQ{middle}QZQZ"
    assert "Z" not in redact(f"got {spell(secret)} back", [secret])


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "://",
        "://a:",
        "password",
        "password='",
        "curl ",
        "bearer ",
        "\\",
        "--",
        "a=",
        "<a>",
        "sk-",
        "a:",
        "pwd={",
        "?key=",
    ],
)
def test_a_huge_repetitive_text_does_not_stall_it(unit):
    text = unit * (100_000 // len(unit))
    assert "hunter2" not in redact(f"{text}\ntoken=hunter2")
