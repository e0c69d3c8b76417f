"""Writes a survey's report. The form comes from `trigger_arguments`, the convention older than `params`.

Set SURVEY_REPORT_IMAGE to run your own image, such as an R script, as a Kubernetes pod. It gets the
arguments as environment variables and writes to OUTPUT_URL.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    from airflow.sdk import DAG, ObjectStoragePath, task
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.decorators import task
    from airflow.io.path import ObjectStoragePath

IMAGE = os.environ.get("SURVEY_REPORT_IMAGE")
OUTPUT = "{{ var.value.output_root }}/runs/{{ dag.dag_id }}/{{ run_id }}"

with DAG(
    "survey_report",
    description="Writes the report for one administration of a survey.",
    schedule=None,
    tags=["surveys", "reports"],
    default_args={"owner": "research"},
) as dag:
    dag.trigger_arguments = {
        "instantiator": {
            "display_name": "Requested by",
            "arg_type": "enum",
            "plural": "instantiators",
            "required": True,
            "help_text": "Whose name goes on the report.",
        },
        "survey_administration_name": {
            "display_name": "Survey administration",
            "arg_type": "text",
            "required": True,
            "help_text": "For example, Spring 2027.",
        },
        "network_id": {
            "display_name": "Network ID",
            "arg_type": "text",
            "required": False,
            "default_value": "all",
            "help_text": "The network of schools to report on.",
        },
    }

    @task(multiple_outputs=True)
    def parse_job_args(dag_run=None):
        arguments = {"run_id": dag_run.conf.get("custom_run_id") or dag_run.run_id}
        for name, declared in dag.trigger_arguments.items():
            arguments[name] = str(dag_run.conf.get(name) or declared.get("default_value", ""))
            if declared["required"] and not arguments[name]:
                raise ValueError(f"The run's conf has no {name}.")
        return arguments

    environment = {"OUTPUT_URL": OUTPUT} | {
        name.upper(): f"{{{{ ti.xcom_pull(task_ids='parse_job_args', key='{name}') }}}}"
        for name in [*dag.trigger_arguments, "run_id"]
    }

    @task
    def write_report(variables, ti=None):
        script = Path(__file__).parent / "scripts" / "write_survey_report.py"
        folder = ObjectStoragePath(variables["OUTPUT_URL"])
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([sys.executable, script], env=os.environ | variables, cwd=scratch, check=True)
            for file in Path(scratch).iterdir():
                (folder / file.name).write_bytes(file.read_bytes())
            # dagbot shows this in the run's thread.
            with Path(scratch, "agreement.csv").open(newline="") as table:
                columns, *rows = csv.reader(table)
            ti.xcom_push(key="dagbot_result", value={"columns": columns, "data": rows})

    if IMAGE:
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

        report = KubernetesPodOperator(
            task_id="write_report",
            name="survey-report",
            namespace=os.environ.get("SURVEY_REPORT_NAMESPACE", "default"),
            config_file=os.environ.get("SURVEY_REPORT_KUBE_CONFIG"),
            image=IMAGE,
            env_vars=environment,
        )
    else:
        report = write_report(environment)

    parse_job_args() >> report
