"""How often a person waits for Slack and for Airflow. Counted, not timed."""

import re
import threading

from tests.support.proxy import Answer

DAG = "failing_python"
GROUPS = 20


def test_a_first_form_takes_one_look_up_in_slack_and_asks_airflow_everything_at_once(
    start_bot, airflow, proxy, slack, jane
):
    groups = ", ".join(f'"{slack.add_group(f"group-{number}", jane).id}"' for number in range(GROUPS))
    start_bot(None, f'[[rules]]\nwho = [{groups}]\nallow = "trigger"', **proxy.environment())
    slack.wait(lambda: slack.calls_to("usergroups.list"), "the groups to be read")
    # Airflow 2 tells a DAG's owners apart from its details.
    of_form, requests = f"/dags/{DAG}(/details)?$|/dagSources/", 3 if airflow.version < (3,) else 2
    together = threading.Barrier(requests)

    def answer_only_together(_exchange):
        try:
            together.wait(8)
        except threading.BrokenBarrierError:
            return Answer.html(503)
        return None

    proxy.before(answer_only_together, of_form, times=requests)
    calls = len(slack.calls)
    jane.command(f"/trigger {DAG}").modal("nothing to fill in")
    assert not together.broken
    assert len(proxy.requests(of_form)) == requests
    methods = [call.method for call in slack.calls[calls:]]
    # A placeholder comes first when the machine is slow.
    assert re.fullmatch(r"users\.info views\.open( views\.update)?", " ".join(methods))
