// Every kind of select, as a search box over the options that the server finds.

import { h, showBeside } from "./dom.js";
import { ask, session } from "./server.js";

const TYPING_PAUSE = 150;

function personOption(id) {
  return { value: id, text: { text: session.screen.people.find((each) => each.id === id)?.name ?? id } };
}

export function optionRow(option, choose) {
  return h(
    "div.option",
    { role: "option", onclick: () => choose(option) },
    option.text.text,
    option.description && h("small", {}, option.description.text),
  );
}

function moveHighlight(list, step) {
  const rows = [...list.querySelectorAll(".option")];
  const at = rows.findIndex((row) => row.ariaSelected === "true");
  const next = rows.at((at + step) % rows.length);
  for (const row of rows) row.ariaSelected = String(row === next);
  next?.scrollIntoView({ block: "nearest" });
}

export function select({ element, block, address, label, use }) {
  const several = element.type.startsWith("multi_");
  const people = element.type === "multi_users_select";
  const leastTyped = element.type.includes("external") ? (element.min_query_length ?? 3) : 0;
  let chosen = [element.current ?? []].flat().map((each) => (people ? personOption(each) : each));
  let latestSearch = 0;
  let pause;

  const chips = h("span.chips");
  const list = h("div.options", { popover: "manual", role: "listbox", onmousedown: (e) => e.preventDefault() });
  const input = h("input", { role: "combobox", ariaLabel: label, autocomplete: "off", spellcheck: false });
  const clear = h("button.clear", { type: "button", ariaLabel: "Clear", onclick: () => change([]) }, "✕");
  const box = h("div.field.select", {}, chips, input, clear, list);

  function chip(option) {
    const onclick = () => change(chosen.filter((each) => each !== option));
    const remove = h("button", { type: "button", ariaLabel: `Remove ${option.text.text}`, onclick }, "✕");
    return h("span.chip", {}, option.text.text, remove);
  }

  function rest() {
    latestSearch += 1;
    clearTimeout(pause);
    if (list.matches(":popover-open")) list.hidePopover();
    input.ariaExpanded = "false";
    input.value = several ? "" : (chosen[0]?.text.text ?? "");
    input.placeholder = chosen.length ? "" : (element.placeholder?.text ?? "Select");
    chips.replaceChildren(...(several ? chosen.map(chip) : []));
    clear.hidden = several || !chosen.length || !block.optional;
  }

  async function change(options) {
    const value = options.map((option) => (people ? option.value : option));
    const before = chosen;
    chosen = options;
    rest();
    if (await use(several ? value : (value[0] ?? null))) return;
    chosen = before;
    rest();
  }

  async function search(query) {
    const mine = ++latestSearch;
    const { groups = [] } = await ask("options", { ...address, query });
    if (mine !== latestSearch || !box.isConnected) return;
    const isOffered = (option) => !several || !chosen.some((each) => each.value === option.value);
    const choose = (option) => change(several ? [...chosen, option] : [option]);
    const rows = groups.flatMap((group) => [
      ...(group.label ? [h("div.group", {}, group.label.text)] : []),
      ...group.options.filter(isOffered).map((option) => optionRow(option, choose)),
    ]);
    const nothing = query.length < leastTyped ? `Type at least ${leastTyped} characters.` : "Nothing matches.";
    list.replaceChildren(...(rows.length ? rows : [h("div.group", {}, nothing)]));
    input.ariaExpanded = "true";
    showBeside(box, list);
    moveHighlight(list, 1);
  }

  input.onclick = () => {
    if (input.ariaExpanded === "true") return;
    input.select();
    search("");
  };
  input.oninput = () => {
    latestSearch += 1;
    list.replaceChildren(h("div.group", {}, "Searching…"));
    clearTimeout(pause);
    pause = setTimeout(() => search(input.value), TYPING_PAUSE);
  };
  input.onblur = rest;
  input.onkeydown = (event) => {
    const isOpen = input.ariaExpanded === "true";
    const keys = {
      ArrowDown: () => (isOpen ? moveHighlight(list, 1) : search("")),
      ArrowUp: () => moveHighlight(list, -1),
      Enter: () => isOpen && list.querySelector("[aria-selected=true]")?.click(),
      ...(isOpen && { Escape: rest }),
    };
    if (!(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  };
  rest();
  return box;
}
