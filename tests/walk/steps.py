"""What a walker can do. A step returns what it did, or None where there is nothing to do it to."""

from copy import copy
from datetime import timedelta

from tests.support.slack_screen import Modal
from tests.walk import wording
from tests.walk.dags import PARAMS, SCHEDULES
from tests.walk.oracle import FINISHED
from tests.walk.reading import Claim, Passage, read, read_answer

# By function, how often each is chosen.
STEPS = {}
# Few runs make it likelier that steps meet on one, and keep lists to a page.
MAX_RUNS = 5
RECENT_DAYS = 4


def step(weight):
    def register(function):
        STEPS[function] = weight
        return function

    return register


class Walker:
    """One person, with a channel and DAGs of their own."""

    def __init__(self, walk, person, channel, file, random):
        self.walk, self.person, self.channel, self.file, self.random = walk, person, channel, file, random
        self.airflow, self.dag_ids = walk.airflow, file.dag_ids
        self.history, self.watched, self.alerted_runs, self.has_resolved = [], set(), set(), False
        # The days that the latest step asked for, by DAG.
        self.days_asked = {}
        # Asked once Airflow has settled: before the bot has polled, and after.
        self.early_question = self.question = None
        self._days_seen = {}

    @property
    def world(self):
        return self.walk.oracle.world

    @property
    def runs(self):
        return self.world.runs_of(*self.dag_ids)

    def pick(self, options):
        options = list(options)
        return self.random.choice(options) if options else None

    def take_step(self):
        self.days_asked = {}
        while True:
            (chosen,) = self.random.choices(list(STEPS), list(STEPS.values()))
            self.history.append(chosen.__name__)
            if (did := chosen(self)) is not None:
                self.history[-1] += f": {did}"
                return chosen.__name__
            self.history.pop()

    def count_days(self, passage, name, runs):
        """How many of a range's days have been in this state, now or earlier."""
        seen = self._days_seen.setdefault((passage.dag_id, passage.days, name), set())
        seen.update(run.logical_date for run in runs)
        return len(seen)

    def change(self, dag_id, method, path, body=None):
        """Directly in Airflow. The scheduler may have got there first."""
        self.walk.touched.add(dag_id)
        response = self.airflow.request(method, path, body)
        assert response.ok or response.status_code == 409, f"{method} {path}: {response.text}"

    def command(self, text):
        return self.done(self.person.command(text, self.channel))

    def done(self, reply):
        self.walk.bot.wait_for_listeners()
        return reply

    def press(self, labels, among=lambda passage: True):
        """On any message of the channel that has one of these buttons. Returns its passage and the reply."""
        labels = [labels] if isinstance(labels, str) else labels
        offers = [
            (shown, label)
            for shown in self.walk.shown_to(self)
            for label in shown.controls
            if label in labels and among(shown.passage)
        ]
        if not (offer := self.pick(offers[-6:])):
            return None, None
        shown, label = offer
        self.walk.touched.add(shown.passage.dag_id)
        return shown.passage, self.done(self.person.click(shown.message, label))

    def form(self):
        """The open modal, if the bot opened one."""
        stack = self.walk.slack.state.views.newest_stack(self.person.id)
        return Modal(self.person, stack, stack[-1]) if stack else None

    def submit_all(self):
        """Submits each view, until the modal closes, refuses or only informs. Returns its last words."""
        form, words = self.form(), "no form"
        for _ in range(3):
            if not form or form.closed or not form.submit_label:
                break
            if self.done(form.submit()).errors:
                break
        if form:
            words = "submitted" if form.closed else " ".join(f"{form.text} {form.errors or ''}".split())[:200]
            if not form.closed:
                form.close(whole_stack=True)
        return words

    def has_room(self, dag_id):
        return len(self.world.runs_of(dag_id)) < MAX_RUNS

    def day(self, ago):
        return self.world.now.date() - timedelta(ago)


def _about(passage):
    return f"the {passage.place} of {passage.dag_id} {passage.run_id or ''}".strip()


# Through Slack


@step(10)
def trigger(walker):
    if dag_id := walker.pick(filter(walker.has_room, walker.dag_ids)):
        walker.walk.touched.add(dag_id)
        walker.command(f"/trigger {dag_id}")
        return f"{dag_id}: {walker.submit_all()}"
    return None


@step(8)
def run_days(walker):
    scheduled = [dag_id for dag_id in walker.dag_ids if walker.world.dags[dag_id].cron]
    if dag_id := walker.pick(scheduled):
        first = walker.random.randint(3, RECENT_DAYS)
        walker.days_asked[dag_id] = days = (walker.day(first), walker.day(first - 1))
        walker.walk.touched.add(dag_id)
        walker.command(f"/trigger {dag_id} for {days[0]}..{days[1]}")
        return f"{dag_id} {days[0]}..{days[1]}: {walker.submit_all()}"
    return None


def _press_and_submit(walker, labels, among=lambda passage: True):
    passage, _ = walker.press(labels, among)
    return passage and f"{_about(passage)}: {walker.submit_all()}"


@step(12)
def retry(walker):
    return _press_and_submit(walker, wording.RETRY)


@step(3)
def cancel(walker):
    return _press_and_submit(walker, wording.CANCEL)


def _run_again(walker, way, among=lambda passage: True):
    passage, _ = walker.press(wording.RUN_AGAIN, among)
    if passage and (form := walker.form()) and way in form.buttons:
        walker.done(form.click(way))
    return passage and f"{_about(passage)}: {walker.submit_all()}"


@step(2)
def run_again(walker):
    return _run_again(walker, wording.NEW_RUN, lambda passage: walker.has_room(passage.dag_id))


@step(4)
def rerun_day(walker):
    return _run_again(walker, wording.EVERYTHING)


@step(3)
def resolve(walker):
    did = _press_and_submit(walker, wording.RESOLVE)
    walker.has_resolved |= did is not None
    return did


@step(8)
def act_on_task(walker):
    passage, _ = walker.press(wording.TASKS)
    if not (passage and (form := walker.form()) and wording.TASK in form.labels):
        return passage and f"{_about(passage)}: {walker.submit_all()}"
    chosen = []
    for label in (wording.TASK, wording.ACTION):
        if label in form.labels and (options := form.options(label)):
            # Failed tasks come first, and are the likeliest choice.
            chosen.append(walker.pick(options[:1] * (label == wording.TASK) * 2 + options))
            walker.done(form.choose(label, chosen[-1], query=""))
    if wording.REASON in form.labels:
        form.fill(wording.REASON, "To see what happens")
    return f"{_about(passage)}, {', '.join(chosen)}: {walker.submit_all()}"


@step(10)
def answer_question(walker):
    answer = walker.pick(["Approve", "Reject"])
    did = _press_and_submit(walker, answer, lambda passage: passage.place == "question")
    return did and f"{answer} on {did}"


@step(30)
def watch(walker):
    if dag_id := walker.pick(dag_id for dag_id in walker.dag_ids if dag_id not in walker.watched):
        walker.watched.add(dag_id)
        walker.command(f"/dag-watch {dag_id}")
    return dag_id


def _pause_target(walker):
    """A paused DAG is likelier, so that DAGs are mostly active."""
    paused = [dag_id for dag_id in walker.dag_ids if walker.world.dags[dag_id].is_paused]
    dag_id = walker.pick(paused or walker.dag_ids * (walker.random.random() < 0.4))
    return dag_id, bool(paused)


@step(3)
def pause_or_unpause(walker):
    dag_id, is_paused = _pause_target(walker)
    if not dag_id:
        return None
    status = _answer(walker, dag_id)[0]
    labels = wording.UNPAUSE if is_paused else [wording.PAUSE]
    if not (label := next((one for one in status.buttons + status.menu_items if one in labels), None)):
        return None
    walker.walk.touched.add(dag_id)
    walker.done(walker.person.click(status, label))
    if (form := walker.form()) and wording.WHY in form.labels:
        form.fill(wording.WHY, "To see what happens").choose(wording.UNTIL, form.options(wording.UNTIL)[0])
    return f"{label} {dag_id}: {walker.submit_all()}"


# Questions. Each returns the passages of its answer.


def _answer(walker, question):
    """What a DAG waits for may come in a second message, and so may the correction of a list."""
    reply = walker.command(f"/dag-status {question}")
    reply.wait_text()
    is_corrected = any(wording.CORRECTION in message.text for message in reply.messages)
    return reply.messages[-1:] if is_corrected else reply.messages


def _list(walker, name):
    passages = read_answer(_answer(walker, name), walker)
    wanted = [f"list_{one}" for one in ([name] if name else ["running", "failed"])]
    for claim in wanted:
        text = "\n".join(passage.text for passage in passages)
        assert any(passage.says(claim) for passage in passages), f"No pattern reads {claim} in:\n{text}"
    return passages


def _dag_status(walker, dag_id):
    answer = _answer(walker, dag_id)
    passages = read_answer(answer, walker, dag_id)
    walker.done(walker.person.click(answer[0], wording.DETAILS))
    details = walker.form()
    passages += read_answer([details], walker, dag_id)
    details.close()
    return passages


def _run_status(walker, run):
    card, *more = _answer(walker, " ".join(run.key))
    return [read("card", card, walker), *read_answer(more, walker)]


def _home(walker):
    return read_answer([walker.done(walker.person.home())], walker)


def _form(walker, dag_id):
    walker.command(f"/trigger {dag_id}")
    form = walker.form()
    names = tuple(name for name in PARAMS if name in map(str.lower, form.labels))
    text = form.text
    form.close(whole_stack=True)
    return [Passage("form", text, dag_id, None, [Claim("form_has_fields", True, (("names", names),))])]


@step(8)
def ask_for_list(walker):
    name = walker.pick(["", "running", "failed", "mine", "paused", "late"])
    walker.question = lambda: _list(walker, name)
    return name or "the overview"


@step(6)
def ask_about_dag(walker):
    dag_id = walker.pick(walker.dag_ids)
    walker.question = lambda: _dag_status(walker, dag_id)
    return dag_id


@step(2)
def ask_about_run(walker):
    if run := walker.pick(walker.runs):
        walker.question = lambda: _run_status(walker, run)
    return run and " ".join(run.key)


@step(2)
def open_home(walker):
    walker.question = lambda: _home(walker)
    return ""


# Directly in Airflow


@step(6)
def trigger_in_airflow(walker):
    if dag_id := walker.pick(filter(walker.has_room, walker.dag_ids)):
        run_id = f"direct__{len(walker.history)}"
        date = walker.world.now - timedelta(microseconds=len(walker.history))
        body = {"dag_run_id": run_id, "logical_date": date.isoformat(), "conf": {}}
        walker.change(dag_id, "POST", f"/dags/{dag_id}/dagRuns", body)
        return f"{dag_id} {run_id}"
    return None


def _mark_task(walker, run, task, state):
    path = f"{run.path}/taskInstances/{task.task_id}" + (f"/{task.map_index}" if task.map_index >= 0 else "")
    for_real = {"dry_run": False} if walker.airflow.version < (3,) else {}
    walker.change(run.dag_id, "PATCH", path, {"new_state": state, **for_real})
    return f"{task.label} of {run.dag_id} {run.run_id} as {state}"


@step(25)
def end_parked_task(walker):
    parked = [(run, task) for run in walker.runs if run.is_active for task in run.having("scheduled")]
    return (found := walker.pick(parked)) and _mark_task(walker, *found, walker.pick(["success", "failed"]))


@step(2)
def mark_finished_task(walker):
    finished = [(run, task) for run in walker.runs for task in run.having(*FINISHED)]
    if found := walker.pick(finished):
        return _mark_task(walker, *found, "failed" if found[1].state == "success" else "success")
    return None


@step(4)
def mark_run(walker):
    if run := walker.pick(walker.runs):
        state = walker.pick(state for state in ("success", "failed") if state != run.state)
        walker.change(run.dag_id, "PATCH", run.path, {"state": state})
        return f"{run.dag_id} {run.run_id} as {state}"
    return None


@step(2)
def clear_run(walker):
    if run := walker.pick(walker.runs):
        walker.change(run.dag_id, "POST", f"{run.path}/clear", {"dry_run": False})
    return run and " ".join(run.key)


@step(3)
def clear_task(walker):
    if not (found := walker.pick((run, task) for run in walker.runs for task in run.having(*FINISHED))):
        return None
    (run, task), downstream = found, walker.pick([True, False])
    body = {"dag_run_id": run.run_id, "task_ids": [task.task_id], "include_downstream": downstream}
    body |= {"dry_run": False, "only_failed": False, "reset_dag_runs": True}
    walker.change(run.dag_id, "POST", f"/dags/{run.dag_id}/clearTaskInstances", body)
    return f"{task.task_id} of {run.dag_id} {run.run_id}" + ", and downstream" * downstream


@step(5)
def delete_run(walker):
    crowded = [run for run in walker.runs if not walker.has_room(run.dag_id)]
    if run := walker.pick(crowded or walker.runs * (walker.random.random() < 0.3)):
        walker.change(run.dag_id, "DELETE", run.path)
    return run and " ".join(run.key)


@step(5)
def pause_or_unpause_in_airflow(walker):
    dag_id, is_paused = _pause_target(walker)
    if not dag_id:
        return None
    walker.walk.touched.add(dag_id)
    walker.airflow.set_paused(dag_id, not is_paused)
    walker.early_question = lambda: _list(walker, "paused")
    return f"{'unpause' if is_paused else 'pause'} {dag_id}, and ask at once which are paused"


def _deploy(walker, dag, **changes):
    changed = copy(dag)
    vars(changed).update(changes)
    walker.file.declared[walker.file.declared.index(dag)] = changed
    walker.file.deploy()
    walker.walk.touched.add(dag.dag_id)


@step(1)
def change_schedule(walker):
    if not (
        dag := walker.pick(dag for dag in walker.file.declared if dag.dag_id.endswith(("daily", "quick")))
    ):
        return None
    schedule = walker.pick(one for one in SCHEDULES if one != dag.schedule)
    _deploy(walker, dag, schedule=schedule)
    walker.question = lambda: _dag_status(walker, dag.dag_id)
    return f"{dag.dag_id} to {schedule}, and ask about it"


@step(1)
def remove_or_restore_param(walker):
    if not (dag := walker.pick(dag for dag in walker.file.declared if dag.params)):
        return None
    params = {"region": PARAMS["region"]} if dag.params == PARAMS else PARAMS
    _deploy(walker, dag, params=params)
    walker.question = lambda: _form(walker, dag.dag_id)
    return f"{dag.dag_id} now has {', '.join(params)}; open its form"
