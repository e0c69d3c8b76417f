"""The DAGs that the recorded database knows. A paused DAG's runs stay queued until something marks them."""

from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator

PARAMS = {"label": "none", "db_pass": "", "fernet_key": "", "dsn": ""}

for name in ["cards", "guarded", "failing", "recovered", "muted", "slow", *(f"storm_{n}" for n in range(5))]:
    params = PARAMS if name in ("cards", "guarded") else {}
    with DAG(f"released_{name}", schedule=None, is_paused_upon_creation=True, params=params):
        EmptyOperator(task_id="only")

with DAG("released_question", schedule=None, is_paused_upon_creation=False):
    ApprovalOperator(task_id="ask", subject="Publish the prices?")
