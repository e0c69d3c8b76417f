"""The one definition of a secret, as masking and redaction both apply it. The examples are model-labelled."""

import pytest

from bot.kernel.model.runs import Link
from bot.kernel.secrets.redaction import MASK, redact
from bot.kernel.secrets.values import mask, secret_values
from bot.kernel.settings.values import published_links, template_links

SECRET_NAMES = """
    password db_pass fernet_key DB_PASS dbPass dbpass PGPASSWORD mysql_pwd admin_pw smtp.password passphrase
    github_token accessToken authtoken refresh-token X-Api-Key apikey APIKey api_key_prod api_key_2 api_keys
    AWS_SECRET_ACCESS_KEY aws_access_key_id secretkey client_secret secret_value private_key_pem ssh_key
    private_key_b64 license_key master_key hmac_key openai_key storage_account_key sas_token github_pat jwt
    credentials gcp_credentials_json creds password_for_db new_password Authorization auth_header basic_auth
    session_cookie otp keystore_pass seed_phrase
"""
ORDINARY_NAMES = """
    max_tokens partition_key pass_rate sort_key s3_secret_name token_file token_count tokens tokenizer key
    primary_key foreign_key s3_key object_key cache_key idempotency_key dedupe_key segment_key
    join_keys public_key
    kms_key_id secret_id secret_arn secret_path password_length password_file api_key_name page_token
    next_page_token eos_token cost_per_token bypass compass passenger passes second_pass pass_through
    author auth_type secretary keyword monkey use_token credentials_path conn_id country_code file_pat
    version_pin cookie_policy token_ttl output_tokens access_level signature_date
"""
CREDENTIALS = [
    "postgres://bob:{}@db/x",
    "postgresql+psycopg2://bob@corp:{}@db:5432/x",
    "mongodb+srv://u:p/{}@cluster.example.net/?w=1",
    "amqps://:{}@queue",
    "https://{}abcdefghij@git.example.com/repo.git",
    "jdbc:sqlserver://db:1433;user=bob;password={};encrypt=true",
    "jdbc:oracle:thin:scott/{}@db:1521/x",
    "bob:{}@db:5432/x",
    "bob/{}@db:1521/x",
    "https://example.com/?next=postgres%3A%2F%2Fbob%3A{}%40db",
    "bob:{}@tcp(db:3306)/x",
    "Driver={{ODBC}};Uid=bob;Pwd={{a;b={}}};Database=x",
    "Server=db;User Id=bob;Password={};",
    "DefaultEndpointsProtocol=https;AccountName=a;AccountKey={}==;EndpointSuffix=core.windows.net",
    "Endpoint=sb://a.example.net/;SharedAccessKeyName=root;SharedAccessKey={}",
    "host=db user=bob password='a {}'",
    "https://b.s3.amazonaws.com/f.csv?X-Amz-Expires=60&X-Amz-Signature={}",
    "https://storage.googleapis.com/b/f?X-Goog-Signature={}",
    "https://a.blob.core.windows.net/c/f?sv=2024&sig={}",
    "https://api.example.com/v1?access_token={}",
    "https://maps.example.com/api?key={}",
    "https://hooks.slack.com/services/T0/B0/{}",
    "https://discord.com/api/webhooks/12/{}",
    '{{"user": "bob", "password": "{}"}}',
    "--conf spark.hadoop.fs.s3a.secret.key={}",
    "tool --db-pass {}",
    "Bearer {}",
    "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    *(prefix + "{}" for prefix in ("ghp_", "xoxb-", "sk-proj-", "sk_live_", "hf_", "dapi", "SG.", "eyJ")),
]
ORDINARY_VALUES = [
    "postgres://db:5432/x",
    "postgres://bob@db/x",
    "postgres://bob:${PASSWORD}@db/x",
    "password={{ var.value.db_password }}",
    "abfss://a-rather-long-container-name@lake.dfs.core.windows.net/raw",
    "https://example.com/report?key=sales_2027_01_04_emea.csv&sort_key=day",
    "https://example.com:8443/u/a@example.com",
    "http://[::1]:80/a@b",
    "s3://bucket/chain=1/token=eth/part.csv",
    "JOIN b ON a.token = b.token WHERE a.token = :token",
    "git@github.com:org/repo.git",
    "registry.example.com:5000/app@sha256:" + "9f" * 32,
    "s3://bucket/secret/token/file.csv",
    "arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-AbCdEf",
    "projects/p/secrets/db-password/versions/3",
    "3f2b8c1e-7a4d-4e0b-9c55-0d1f2a3b4c5d",
    "9fceb02d0ae598e95dc970b74767f19372d61af8",
    "sk-learn-training-pipeline-2027",
    "hf_dataset_name_for_the_2027_run",
    "Basic reporting2027",
    "SELECT token, pass_rate FROM t WHERE partition_key = 'a' AND max_tokens = 5",
    "Done. PASS=12 WARN=0 ERROR=1",
    "Reset the password for 20 users",
    "mysql -h db -P 3306 -p sales",
]
PLANTED = "Zq7Hunter2Xy9Zq7w"


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_secrets_name_hides_its_value_in_conf_and_in_text(name):
    assert mask({name: "plain", "inner": [{name: 4711}]}) == {name: MASK, "inner": [{name: MASK}]}
    assert redact(f"got {name}=plain") == f"got {name}={MASK}"


@pytest.mark.parametrize("name", ORDINARY_NAMES.split())
def test_an_ordinary_name_hides_nothing(name):
    assert mask({name: "plain"}) == {name: "plain"}
    assert redact(f"got {name}=plain") == f"got {name}=plain"


@pytest.mark.parametrize("template", CREDENTIALS)
def test_a_value_that_holds_a_credential_is_a_secret_whatever_its_name(template):
    value = template.format(PLANTED)
    assert mask({"x": value, "y": {"z": [1, value]}}) == {"x": MASK, "y": {"z": [1, MASK]}}
    assert PLANTED not in redact(f"using {value} now")


@pytest.mark.parametrize("value", ORDINARY_VALUES)
def test_an_ordinary_value_stays(value):
    assert mask({"x": value}) == {"x": value}
    assert redact(value) == value


@pytest.mark.parametrize(
    ("value", "masked"),
    [
        (["--password", "x", "--rows", "5"], ["--password", MASK, "--rows", "5"]),
        ([{"name": "DB_PASS", "value": "x"}], [{"name": "DB_PASS", "value": MASK}]),
        ({"redis://:x@cache": 1}, {MASK: 1}),
        ({"token": "long-enough", "run": "login long-enough"}, {"token": MASK, "run": MASK}),
        ({"token": "", "secret": True, "password": None}, {"token": "", "secret": True, "password": None}),
        ("Basic Ym9iOmh1bnRlcjI=", MASK),
    ],
)
def test_a_secret_is_found_by_what_stands_beside_it(value, masked):
    assert mask({"x": value}) == {"x": masked}


def test_the_password_of_an_address_goes_where_a_task_prints_it_alone():
    secrets = secret_values({"dsn": "postgres://bob:p%40ss-word@db/x"})
    assert redact("bob cannot log in to db with p@ss-word", secrets) == f"bob cannot log in to db with {MASK}"


def test_a_link_that_holds_a_secret_is_left_out():
    addresses = ["https://x.example/a%20b%2Fc/", "s3://b/a b/c", "https://x.example/f?sig=abc"]
    labelled = {"for a b/c": "https://x.example/ok"}
    assert published_links([addresses, labelled], ["a b/c"]) == [Link(f"for {MASK}", "https://x.example/ok")]
    assert template_links("https://x.example/{params.a}", {"params.a": [MASK]}) == [
        Link("All outputs", "https://x.example/")
    ]
    assert not template_links("https://x.example/?{var.query}", {"var.query": "token=abc"})
