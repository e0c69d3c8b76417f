// Lists of messages, and the box to type in.

import { drawBlocks, picture } from "./blocks.js";
import { h, sync } from "./dom.js";
import { act, session } from "./server.js";
import { clockTime, text, withoutMarkup } from "./text.js";

function avatar(person) {
  const initials = person.name.split(" ").map((word) => word[0]);
  const node = h("div.avatar", { ariaHidden: "true" }, person.is_app ? "🤖" : initials);
  node.style.background = `hsl(${195 + 67 * session.screen.people.indexOf(person)} 55% 34%)`;
  return node;
}

function repliesLink(replies, onclick) {
  const count = replies.length === 1 ? "1 reply" : `${replies.length} replies`;
  const latest = replies.map(withoutMarkup).findLast(Boolean);
  return h("button.replies", { onclick }, h("b", {}, count), h("span", {}, latest));
}

/** A notification shows only the top-level text, which the blocks hide in the channel. */
function onPhone(shown) {
  return h("div.hint", {}, `📱 On your phone: ${withoutMarkup(shown)}`);
}

function attachment(file) {
  if (!("start" in file)) return [h("div.hint", {}, file.title), picture(file.id, file.alt || file.title)];
  const download = h("a", { href: `/files/${file.id}`, download: file.name }, `📄 ${file.title}`);
  const size = h("span.hint", {}, ` ${file.bytes.toLocaleString()} bytes`);
  return h("div.text", {}, download, size, h("pre", {}, file.start));
}

function message(shown, replies, openThread) {
  const author = session.screen.people.find((each) => each.id === shown.user);
  const toThread = () => openThread(shown.thread_ts ?? shown.ts);
  return h(
    shown.ephemeral ? "article.ephemeral" : "article",
    {},
    avatar(author),
    h(
      "div.content",
      {},
      h(
        "div.byline",
        {},
        h("b", {}, author.name),
        author.is_app && h("span.tag", {}, "APP"),
        h("time", {}, clockTime(new Date(shown.ts * 1000))),
        shown.ephemeral && h("span", {}, "Only visible to you"),
        openThread && shown.thread_ts && h("button.link", { onclick: toThread }, "replied to a thread"),
      ),
      shown.blocks.length ? drawBlocks(h("div.blocks"), shown) : text(shown),
      shown.unfurls.map((each) => drawBlocks(h("div.blocks.unfurl"), each)),
      shown.files.map(attachment),
      shown.notified_me && shown.blocks.length > 0 && onPhone(shown),
      replies.length > 0 && repliesLink(replies, toThread),
    ),
  );
}

/** Goes to the end in a new conversation, and for a message that the person has just caused. */
function drawList(list, key, messages, rows) {
  const mine = messages.findLast((each) => each.ephemeral || each.user === session.screen.me);
  const position = `${key},${mine?.ts}`;
  sync(list.firstElementChild, rows);
  if (list.position !== position) list.scrollTop = 0;
  list.position = position;
}

function commandRows(commands, choose) {
  return commands.map(({ command, description, usage_hint: hint }) =>
    h(
      "button.command",
      { type: "button", onclick: () => choose(command) },
      h("b", {}, command),
      h("span", {}, description),
      hint && h("small", {}, hint),
    ),
  );
}

function welcome(channel) {
  const { app, commands } = session.screen;
  return h(
    "div.welcome",
    {},
    h("h3", {}, `Try ${app}`),
    h("p", {}, "Press a command, or type one below. In the sidebar you can become someone else."),
    commandRows(commands, (command) => act("type", { channel: channel.id, text: command })),
  );
}

export function drawChannel(list, channel, openThread) {
  const rows = channel.messages
    .filter((each) => !each.thread_ts || each.broadcast)
    .map((each) => {
      const replies = channel.messages.filter((other) => other.thread_ts === each.ts);
      const key = [each.ts, each.edits, each.unfurls.length, replies.length, replies.at(-1)?.edits].join();
      return [key, () => message(each, replies, openThread)];
    });
  drawList(list, channel.id, channel.messages, [[channel.id, () => welcome(channel)], ...rows]);
}

export function drawThread(list, channel, ts) {
  const thread = channel.messages.filter((each) => each.ts === ts || each.thread_ts === ts);
  drawList(list, ts, thread, thread.map((each) => [[each.ts, each.edits, each.unfurls.length].join(), () => message(each, [])]));
}

/** `destination()` gives the channel, and the thread if there is one. */
export function composer(label, destination) {
  const suggestions = h("div.suggestions");
  const input = h("input", { ariaLabel: label, placeholder: label, autocomplete: "off", spellcheck: false });
  const matching = () =>
    session.screen.commands.filter((each) => input.value && each.command.startsWith(input.value));

  function setText(value) {
    input.value = value;
    suggestions.replaceChildren(...commandRows(matching(), (command) => setText(`${command} `)));
    input.focus();
  }

  input.oninput = () => setText(input.value);
  input.onkeydown = (event) => {
    if (event.key !== "Tab" || !matching().length) return;
    event.preventDefault();
    setText(`${matching()[0].command} `);
  };
  async function onsubmit(event) {
    event.preventDefault();
    const typed = input.value;
    if (!typed.trim()) return;
    setText("");
    const { problem } = await act("type", { ...destination(), text: typed });
    if (problem && !input.value) setText(typed);
  }
  return h("form.composer", { onsubmit }, suggestions, input, h("button.button.primary", {}, "Send"));
}
