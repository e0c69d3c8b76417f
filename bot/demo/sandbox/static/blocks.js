// Block Kit's layout blocks.

import { h, sync } from "./dom.js";
import { control } from "./elements.js";
import { link, text } from "./text.js";

export function picture(fileId, alt) {
  return link(`/files/${fileId}`, h("img.picture", { src: `/files/${fileId}`, alt }));
}

/** The page loads nothing from other hosts, so a picture from one shows as its description. */
function image({ slack_file: file, alt_text: alt }) {
  return file ? picture(file.id ?? file.url.split("/").pop(), alt) : h("span.hint", {}, `🖼 ${alt}`);
}

function table({ rows, column_settings: settings = [] }) {
  const cell = (each, column) => h(`td.${settings[column]?.align ?? "left"}`, {}, each.text);
  return h("div.table", {}, h("table", {}, rows.map((row) => h("tr", {}, row.map(cell)))));
}

const LAYOUTS = {
  table,
  header: (block) => h("h3", {}, block.text.text),
  divider: () => h("hr"),
  image: (block) => h("div", {}, block.title && text(block.title, "div.hint"), image(block)),
  rich_text: (block) => h("div", {}, block.elements.map((each) => text(each))),
  context: (block) =>
    h("div.context", {}, block.elements.map((each) => (each.type === "image" ? image(each) : text(each)))),
  actions: (block, draw) => h("div.actions", {}, block.elements.map(draw)),
  section: (block, draw) =>
    h(
      "div.section",
      {},
      h(
        "div.words",
        {},
        block.text && text(block.text),
        block.fields && h("div.fields", {}, block.fields.map((each) => text(each))),
      ),
      block.accessory && h("div.accessory", {}, draw(block.accessory)),
    ),
  input: (block, draw) =>
    h(
      "div.input",
      { blockId: block.block_id },
      h("div.label", {}, block.label.text, block.optional && h("span", {}, " (optional)")),
      draw(block.element),
      h("div.error", { role: "alert" }),
      block.hint && text(block.hint, "div.hint"),
    ),
};

/** Draws a message's or a view's blocks into `parent`, leaving alone those that have not changed. */
export function drawBlocks(parent, { blocks, place, errors = {} }) {
  const key = (block) => JSON.stringify([place, block], (name, value) => (name === "current" ? null : value));
  const build = (block) =>
    LAYOUTS[block.type](block, (each) => (each.type === "image" ? image(each) : control(each, block, place)));
  sync(parent, blocks.map((block) => [key(block), () => build(block)]));
  for (const input of parent.querySelectorAll(".input")) {
    input.querySelector(".error").textContent = Object.hasOwn(errors, input.blockId) ? errors[input.blockId] : "";
  }
  return parent;
}
