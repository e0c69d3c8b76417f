from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.kernel.settings.values import check_template, published_links, template_links

RUN = {"dag_id": "sales", "run_id": "manual__a_10:15+01"}


@pytest.mark.parametrize(
    ("template", "links"),
    [
        (
            "https://files.example/{dag_id}/run-{run_id}",
            ["https://files.example/sales/run-manual__a_10%3A15%2B01", "https://files.example/sales/"],
        ),
        (
            "s3://b/{run_id}/{dag_id}",
            [
                "https://s3.console.aws.amazon.com/s3/buckets/b?prefix=manual__a_10%3A15%2B01/sales/",
                "https://s3.console.aws.amazon.com/s3/buckets/b",
            ],
        ),
        ("gs://b/{dag_id}", ["https://console.cloud.google.com/storage/browser/b/sales"]),
        ("gs://b/{dag_id}/{params.missing}", ["https://console.cloud.google.com/storage/browser/b/sales"]),
    ],
)
def test_a_template_gives_the_runs_folder_and_the_dags(template, links):
    assert [link.url for link in template_links(template, RUN)] == links


@given(st.text(min_size=1, max_size=60))
def test_a_typed_value_stays_one_value_below_the_templates_folder(value):
    parts = urlsplit(template_links("https://files.example/out/{params.x}", {"params.x": value})[0].url)
    assert (parts.netloc, parts.query, parts.fragment) == ("files.example", "", "")
    assert unquote(parts.path) == f"/out/{value}"


@pytest.mark.parametrize(
    "template", ["file:///tmp", "gs://b/{params.api_token}", "gs://b/{ds}", "gs://b/{run_id"]
)
def test_a_wrong_template_is_refused(template):
    with pytest.raises(ValueError):
        check_template(template)


def test_only_addresses_are_taken_from_what_tasks_publish():
    values = [
        "javascript:alert(1)",
        7,
        None,
        [" https://a.example/x.csv ", ["nested"]],
        {"Report": "s3://b/r.pdf"},
    ]
    assert published_links(values) == [
        ("x.csv", "https://a.example/x.csv"),
        ("Report", "https://s3.console.aws.amazon.com/s3/object/b?prefix=r.pdf"),
    ]
