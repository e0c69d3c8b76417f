// Block Kit's buttons and inputs.

import { h, showBeside } from "./dom.js";
import { optionRow, select } from "./select.js";
import { act } from "./server.js";
import { isWebAddress, text } from "./text.js";

function confirmed(confirm) {
  const answer = (label, value, style) => h(`button.button${style}`, { value }, label.text);
  const form = h(
    "form",
    { method: "dialog" },
    h("header", {}, h("h2", {}, confirm.title.text)),
    h("div.blocks", {}, text(confirm.text)),
    h("footer", {}, answer(confirm.deny, "", ""), answer(confirm.confirm, "yes", `.${confirm.style ?? "primary"}`)),
  );
  const dialog = document.body.appendChild(h("dialog.confirm", { role: "alertdialog" }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

function visit(url) {
  if (isWebAddress(url)) open(url, "_blank", "noreferrer");
}

function button({ element, use }) {
  const onclick = () => {
    visit(element.url);
    use();
  };
  return h(`button.button.${element.style ?? "plain"}`, { type: "button", onclick }, element.text.text);
}

function overflow({ element, use }) {
  const choose = (option) => {
    list.hidePopover();
    visit(option.url);
    use(option);
  };
  const rows = element.options.map((option) => optionRow(option, choose));
  const list = h("div.options", { popover: "auto", role: "listbox" }, rows);
  const onclick = (event) => showBeside(event.currentTarget, list);
  return h("span", {}, h("button.button", { type: "button", ariaLabel: "More", onclick }, "⋯"), list);
}

function typed({ element, block, label, use }) {
  const moments = element.dispatch_action_config?.trigger_actions_on ?? ["on_enter_pressed"];
  const input = h(element.multiline ? "textarea.field" : "input.field", {
    ariaLabel: label,
    value: element.current ?? "",
    placeholder: element.placeholder?.text ?? "",
    inputMode: element.type === "number_input" ? "decimal" : "text",
    oninput: () => use(input.value, !moments.includes("on_character_entered")),
    onkeydown: (event) => {
      if (event.key !== "Enter" || !block.dispatch_action || !moments.includes("on_enter_pressed")) return;
      event.preventDefault();
      use(input.value);
    },
  });
  return input;
}

function ticks({ element, label, use }) {
  const several = element.type === "checkboxes";
  const current = [element.current ?? []].flat().map((option) => option.value);
  const name = crypto.randomUUID();
  const boxes = element.options.map((option) =>
    h("input", { type: several ? "checkbox" : "radio", name, checked: current.includes(option.value) }),
  );
  const onchange = () => {
    const ticked = element.options.filter((_, index) => boxes[index].checked);
    use(several ? ticked : ticked[0]);
  };
  const rows = element.options.map(({ text: words, description }, index) =>
    h("label.tick", {}, boxes[index], h("div", {}, text(words), description && text(description, "div.hint"))),
  );
  return h("div", { role: "group", ariaLabel: label, onchange }, rows);
}

function picker(type, show = (value) => value, read = (value) => value) {
  return ({ element, label, use }) => {
    const input = h("input.field", {
      type,
      ariaLabel: label,
      value: element.current ? show(element.current) : "",
      onchange: () => use(input.value ? read(input.value) : null),
    });
    return h("div", {}, input, element.timezone && h("div.hint", {}, `Time zone: ${element.timezone}`));
  };
}

const KINDS = {
  button,
  overflow,
  plain_text_input: typed,
  number_input: typed,
  checkboxes: ticks,
  radio_buttons: ticks,
  datepicker: picker("date"),
  timepicker: picker("time"),
  // Swedish is the one locale that writes local time in ISO order.
  datetimepicker: picker(
    "datetime-local",
    (seconds) => new Date(seconds * 1000).toLocaleString("sv").slice(0, 16),
    (local) => new Date(local).getTime() / 1000,
  ),
};

/** `place` names the view or message that holds the block. */
export function control(element, block, place) {
  const address = { ...place, block, element };
  /** Resolves to false when the person backs out of a confirmation. */
  async function use(value, quietly = false) {
    if (element.confirm && !(await confirmed(element.confirm))) return false;
    act("use", { ...address, value, quietly });
    return true;
  }
  const label = block.label?.text ?? element.placeholder?.text ?? element.action_id;
  return (KINDS[element.type] ?? select)({ element, block, address, label, use });
}
