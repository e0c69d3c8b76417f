// Draws text from the spans that markup.py has read.

import { h } from "./dom.js";

const STYLE_TAGS = { bold: "b", italic: "i", strike: "s", code: "code" };
const FRAME_TAGS = { pre: "pre", quote: "blockquote" };

export const clockTime = (date) => date.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });

export const isWebAddress = (url) => /^(https?|mailto):/i.test(url ?? "");

export const link = (url, ...children) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, children);

function dayInWords(date) {
  const days = Math.round((new Date(date).setHours(0, 0, 0, 0) - new Date().setHours(0, 0, 0, 0)) / 864e5);
  return { "-1": "yesterday", 0: "today", 1: "tomorrow" }[days];
}

function formatDate([seconds, format], fallback) {
  const date = new Date(seconds * 1000);
  const short = date.toLocaleDateString([], { dateStyle: "medium" });
  const tokens = {
    "{date_num}": date.toLocaleDateString("sv"),
    "{date_short}": short,
    "{date_short_pretty}": dayInWords(date) ?? short,
    "{time}": clockTime(date),
    "{time_secs}": date.toLocaleTimeString(),
  };
  const text = format.replace(/\{\w+\}/g, (token) => tokens[token] ?? token);
  return text.includes("{") ? fallback : text;
}

function span({ text, styles, url, mention, date }) {
  let node = date ? formatDate(date, text) : text;
  if (mention) node = h("span.mention", {}, node);
  if (isWebAddress(url)) node = link(url, node);
  return styles.reduce((inner, style) => (STYLE_TAGS[style] ? h(STYLE_TAGS[style], {}, inner) : inner), node);
}

/** A text object, or anything else that has `spans`. */
export function text(source, name = "div.text") {
  const node = h(name, {}, !source.spans && source.text);
  for (const each of source.spans ?? []) {
    const frame = FRAME_TAGS[each.styles.find((style) => style in FRAME_TAGS)];
    if (frame && node.lastChild?.localName !== frame) node.append(h(frame));
    (frame ? node.lastChild : node).append(span(each));
  }
  return node;
}

export const withoutMarkup = (message) => message.spans.map((each) => each.text).join("");
