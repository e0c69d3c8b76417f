"""Cancel, on a run whose mapped task is half done."""

from tests.support.bot import trigger

SOURCE = """
from airflow import DAG
from airflow.decorators import task

with DAG("cancel_copies", schedule=None):

    @task.sensor(mode="reschedule", poke_interval=600)
    def part(n):
        return n == 0

    part.expand(n=[0, 1])
"""


def test_the_card_the_audit_row_and_a_retry_agree_on_the_finished_copy(start_bot, airflow3, proxy_for, jane):
    airflow3.add_dags("cancel_copies", SOURCE)
    try:
        proxy = proxy_for(airflow3)
        bot = start_bot(proxy)
        card = trigger(jane, "cancel_copies").wait_text(["1 of 2 tasks done", "part[1]"], timeout=120)
        # The poller reads the run while Airflow shows the finished copy as failed.
        proxy.slow(1, match="PATCH .*/taskInstances/part/0")
        jane.click(card, "Cancel")
        card.wait_text(["Cancelled", "1 of 2 tasks done"])
        bot.wait_idle()
        ((detail,),) = bot.sql("SELECT detail FROM audit WHERE action = 'cancel' AND result = 'done'")
        assert detail == "Marked the run as failed. Set back to success: part[0]."
        jane.click(card, "Retry")
        assert "Left alone" not in card.wait_reply("retried the failed tasks").text
    finally:
        airflow3.remove_dags("cancel_copies")
