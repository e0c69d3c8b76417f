"""Every run fails on its first try, in one mapped task, and succeeds when that task is retried."""

try:
    from airflow.sdk import DAG, ObjectStoragePath, TaskGroup, task
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.decorators import task
    from airflow.io.path import ObjectStoragePath
    from airflow.utils.task_group import TaskGroup

with DAG(
    "fails_once",
    description="Fails the first time, so that you can try Retry.",
    schedule=None,
    tags=["demo", "sales"],
    default_args={"owner": "finance"},
):

    @task
    def list_regions():
        return ["AMER", "APAC", "EMEA"]

    @task
    def fetch_orders(region, ti=None):
        if region == "APAC" and ti.try_number == 1:
            raise ConnectionError("The APAC warehouse closed the connection.")
        return {"AMER": 1204, "APAC": 877, "EMEA": 1530}[region]

    @task
    def add_up(counts):
        return sum(counts)

    @task
    def publish(total, output_url):
        folder = ObjectStoragePath(output_url)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "orders.txt").write_bytes(f"{total} orders\n".encode())

    regions = list_regions()
    with TaskGroup("load"):
        total = add_up(fetch_orders.expand(region=regions))
    publish(total, "{{ var.value.output_root }}/runs/{{ dag.dag_id }}/{{ run_id }}")
