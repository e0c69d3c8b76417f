"""The Tasks… form, as a person goes through it."""


def open_tasks(person, card):
    """A run that succeeded has the button only in the dialog of Run again."""
    if "Succeeded ·" in card.text:
        return person.run_again(card, "Tasks…")
    return person.click(card, "Tasks…").modal("Act on a task")


def preview(person, card, task, action, reason=""):
    form = open_tasks(person, card).choose("Task", task).choose("Action", action)
    if reason and "Reason" in form.labels:
        form.fill("Reason", reason)
    form.submit()
    return form
