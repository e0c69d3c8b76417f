// The top view of the person's stack of modals.

import { drawBlocks } from "./blocks.js";
import { $ } from "./dom.js";
import { act, session } from "./server.js";

const dialog = $("#modal");
const body = $("#modal .blocks");
const [closeButton, submitButton] = dialog.querySelectorAll("footer button");
let lastShown = {};
let revealErrors = false;

function close(whole_stack) {
  act("close", { ...session.screen.modal.place, whole_stack });
}

function scrollToError() {
  const error = body.querySelector(".error:not(:empty)");
  if (!error || !revealErrors) return;
  error.parentNode.scrollIntoView({ block: "center" });
  revealErrors = false;
}

closeButton.onclick = () => close(false);
$("#modal header button").onclick = () => close(true);
dialog.oncancel = (event) => {
  event.preventDefault();
  close(true);
};
$("#modal form").onsubmit = async (event) => {
  event.preventDefault();
  if (submitButton.hidden) return;
  submitButton.disabled = true;
  await act("submit", session.screen.modal.place);
  submitButton.disabled = false;
  revealErrors = true;
  scrollToError();
};

export function drawModal() {
  const view = session.screen.modal;
  if (!view) {
    dialog.close();
    body.replaceChildren();
    return;
  }
  $("#modal-title").textContent = view.title.text;
  closeButton.textContent = view.close?.text ?? (view.depth > 1 ? "Back" : "Cancel");
  submitButton.textContent = view.submit?.text ?? "";
  submitButton.hidden = !view.submit;
  drawBlocks(body, view);
  if (!dialog.open) dialog.showModal();
  // A view that shares no input with the last one is a new page.
  const inputs = [...body.querySelectorAll(".input")];
  if (!inputs.some((input) => lastShown.inputs?.includes(input)) && body.firstChild !== lastShown.first) {
    body.scrollTop = 0;
    body.querySelector("input, textarea")?.focus({ preventScroll: true });
  }
  lastShown = { inputs, first: body.firstChild };
  scrollToError();
}
