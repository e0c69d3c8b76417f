"""Tells a person's e-mail address from a service account, and from a user name on a host."""

import re

from email_validator import EmailNotValidError, validate_email

from bot.core.personal_data.context import Label, label_of

MASK = "‹e-mail address›"

# Every repeat is bounded, so that hostile text takes linear time.
_ADDRESS = re.compile(
    r"(?:(?<=\\[nt])|(?<![\w+%\\-])|(?<=\\)(?![nt]))"
    r"(?P<local>\w(?:[\w.+-]|%2B|(?<=\w)'(?=\w\w)){0,63}+)"
    r"(?:@@?|%40|\\u0040)"
    # An underscore ends the domain, as an address may be part of a file's name.
    r"(?P<domain>(?:[^\W_]|-){1,63}+(?:\.(?:[^\W_]|-){1,63}+){0,8}+)"
)
_SERVICE_NAME = re.compile(
    r"(?:^|[._+-])(?:airflow|svc|srv|service|serviceaccount|no-?reply|do-?not-?reply|bot|robot|etl|dbt|git"
    r"|deploy|ci|jenkins|root|admin|postmaster|daemon|alerts?|notifications?|ubuntu|ec2-user|postgres"
    r"|reader|writer|read-?only|looker|tableau|metabase|superset|powerbi|grafana|fivetran|airbyte)"
    r"\d*(?:$|[._+-])|^sa[_-]",
    re.IGNORECASE,
)
_HOST = re.compile(
    r"\.(?:gserviceaccount\.com|iam|windows\.net|azure\.com|azuresynapse\.net|amazonaws\.com"
    r"|snowflakecomputing\.com|internal|intranet|local|localdomain|lan|corp|svc|world)$"
    r"|^(?:db|pg|sql|mysql|postgres|s?ftp|ssh|bastion|host|node|server|prod|ip)(?![a-z])[\w-]*\.[\w-]+\."
    r"|\.(?:png|jpe?g|svg|csv|json|txt|log|sql|parquet|gz|service)$",
    re.IGNORECASE,
)
_FREE_MAIL = re.compile(
    r"(?:gmail|googlemail|yahoo|ymail|hotmail|outlook|live|msn|icloud|me|aol|gmx|web|t-online|proton(?:mail)?"
    r"|yandex|mail|qq|163)\.(?:com?\.)?[a-z]{2,3}",
    re.IGNORECASE,
)
_BEFORE_LOGIN = re.compile(r"(?:://(?:[^\s/@,;'\"]*:)?|\b(?:ssh|scp|sftp|rsync) (?:-\S+ (?:[\w/~.]\S* )?)*)$")
# In a database's refusal, a name of three parts is a server. "example.co.uk" is not one.
_BEFORE_DATABASE_USER = re.compile(r"\b(?:for user|role) ['\"]?$")
_SERVER = re.compile(r"[\w-]\.[\w-]{4,}\.\w+$")
_AFTER_LOGIN = re.compile(r":(?:\d{2,5}\b|[/~]|[\w.-]+/)|: Permission denied \(|'s password")
_CUT = ("...", "…")


def mask_addresses(text: str) -> str:
    if not any(at in text for at in ("@", "%40", "\\u0040")):
        return text
    return _ADDRESS.sub(lambda found: MASK if _is_personal(found) else found[0], text)


def _is_personal(found: re.Match[str]) -> bool:
    text, local, domain = found.string, found["local"], found["domain"]
    before, after = text[max(0, found.start() - 100) : found.start()], text[found.end() : found.end() + 60]
    is_kerberos = domain.isupper() and local.islower()
    is_login = _BEFORE_LOGIN.search(before) or _AFTER_LOGIN.match(after) or _HOST.search(domain)
    is_database_user = _BEFORE_DATABASE_USER.search(before) and _SERVER.search(domain)
    is_service = _SERVICE_NAME.search(local) and not _FREE_MAIL.fullmatch(domain)
    if is_kerberos or is_login or is_database_user or is_service:
        return False
    # A tool may have cut the address short, and a mistyped address is often the very reason for the error.
    if after.startswith(_CUT) or label_of(text, *found.span()) is Label.EMAIL:
        return True
    try:
        # The domain alone is checked, because a mistyped name before it still tells who is meant.
        validate_email(f"name@{domain}", check_deliverability=False, test_environment=True)
    except EmailNotValidError:
        return False
    ending = domain.rpartition(".")[2]
    return len(ending) > 1 and ending.isalpha()
