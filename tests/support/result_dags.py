"""A DAG whose tasks hand back results of every kind."""

SOURCE = """
    from datetime import date, datetime, timedelta
    from decimal import Decimal
    from zoneinfo import ZoneInfo

    from airflow import DAG
    from airflow.decorators import task

    RECORDS = [
        {
            "region": "<!channel> *north*",
            "day": date(2026, 12, 29),
            "at": datetime(2026, 12, 29, 6, 30, tzinfo=ZoneInfo("Europe/Madrid")),
            "took": timedelta(hours=2),
            "sum": Decimal("1.50"),
            "pair": (1, "a"),
            "code": "007",
        },
        {"region": "south", "sum": Decimal("-12"), "password": "hunter2"},
    ]
    VALUES = {
        "records": RECORDS,
        "tuple": (1, "a,b", date(2026, 12, 29), Decimal("2.50"), None),
        "tuple_of_records": ({"n": 1, "day": date(2026, 12, 29)}, {"n": 2, "day": None}),
        "tuple_of_tuples": (("a", 1, date(2026, 12, 29)), ("b", 2, None)),
        "digits": "123",
        "moments": [datetime(2026, 1, 2, 3, 4, tzinfo=ZoneInfo("UTC")), {7}],
        "long": [{"n": -number, "note": "=1+1"} for number in range(1, 501)],
    }

    with DAG("NAME", schedule=None, params={"offer": ""}):

        @task
        def report(params=None, ti=None):
            for name, value in VALUES.items():
                ti.xcom_push(name, value)
            if params["offer"] == "huge":
                ti.xcom_push("dagbot_result", ["x" * 1000] * 5300)
            elif params["offer"]:
                ti.xcom_push("dagbot_result", VALUES[params["offer"]])
            return {"rows": 1250, "as of": date(2026, 12, 29)}

        report()

    with DAG("NAME_mapped", schedule=None):

        @task
        def count(region):
            return {"region": region}

        count.expand(region=["north", "south"])
"""
