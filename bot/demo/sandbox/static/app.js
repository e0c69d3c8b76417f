// Where the person is, and the frame around it: sidebar, header, thread and notifications.

import { drawBlocks } from "./blocks.js";
import { $, h, sync, toast } from "./dom.js";
import { composer, drawChannel, drawThread } from "./messages.js";
import { drawModal } from "./modal.js";
import { act, follow, session } from "./server.js";
import { withoutMarkup } from "./text.js";

// The address keeps the place, so that a reload returns to it and two tabs can be two people.
const place = { person: "", channel: "", thread: "", tab: "", ...placeInAddress() };
// By person and channel: the newest message that they have seen there.
const seen = new Map();
let notifiedUpTo = Date.now() / 1000;

function placeInAddress() {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const [, channel, seconds, fraction] = location.pathname.match(/^\/archives\/(\w+)\/p(\d+)(\d{6})$/) ?? [];
  return channel ? { channel, thread: query.thread_ts ?? `${seconds}.${fraction}` } : query;
}

const isApp = (channel) => channel.direct && channel.has_app;
const symbol = (channel) => (isApp(channel) ? "🤖" : channel.direct ? "👤" : channel.private ? "🔒" : "#");

function go(changes) {
  Object.assign(place, { thread: "", tab: "" }, changes);
  document.body.classList.remove("choosing");
  $("#toast").togglePopover(false);
  if (changes.tab) act("open_app", { tab: changes.tab });
  draw();
}

function placeButton(channel) {
  const newest = seen.get(place.person + channel.id) ?? "";
  const unread = channel.messages.filter((each) => each.ts > newest);
  const calls = unread.filter((each) => each.notified_me).length;
  const onclick = () => go({ channel: channel.id, tab: isApp(channel) ? (calls ? "messages" : "home") : "" });
  const build = () =>
    h(
      unread.length ? "button.place.unread" : "button.place",
      { onclick, ariaCurrent: String(channel.id === place.channel) },
      h("span.symbol", { ariaHidden: "true" }, symbol(channel)),
      channel.name,
      calls > 0 && h("span.badge", {}, String(calls)),
    );
  return [[channel.id, channel.id === place.channel, unread.length, calls].join(), build];
}

function drawSidebar({ channels, people }) {
  const groups = {
    Channels: channels.filter((each) => !each.direct),
    "Direct messages": channels.filter((each) => each.direct && !isApp(each)),
    Apps: channels.filter(isApp),
  };
  const rows = Object.entries(groups).flatMap(([name, members]) =>
    members.length ? [[name, () => h("h2", {}, name)], ...members.map(placeButton)] : [],
  );
  sync($("#places"), rows);
  const choice = (each) => [each.id, () => h("option", { value: each.id }, `${each.name} (${each.standing})`)];
  sync($("#person"), people.filter((each) => !each.is_app).map(choice));
  $("#person").value = place.person;
}

function drawHeader(channel) {
  $("#title").textContent = `${symbol(channel)} ${channel.name}`;
  const outside = channel.has_app ? "" : `${session.screen.app} is not a member here`;
  $("#subtitle").textContent = channel.shared ? "Shared with another organisation" : outside;
  const tab = ([name, label]) => {
    const ariaSelected = String(name === (place.tab || "messages"));
    const onclick = () => go({ tab: name });
    return [name + ariaSelected, () => h("button", { role: "tab", ariaSelected, onclick }, label)];
  };
  sync($("#tabs"), isApp(channel) ? Object.entries({ home: "Home", messages: "Messages" }).map(tab) : []);
}

function notify({ channels }) {
  const since = notifiedUpTo;
  for (const channel of channels) {
    for (const message of channel.messages.filter((each) => Number(each.ts) > since)) {
      notifiedUpTo = Math.max(notifiedUpTo, Number(message.ts));
      const thread = message.thread_ts ?? "";
      const inSight = channel.id === place.channel && place.tab !== "home" && ["", place.thread].includes(thread);
      if (inSight || !message.notified_me) continue;
      const where = h("b", {}, `${symbol(channel)} ${channel.name}`);
      toast([where, withoutMarkup(message)], () => go({ channel: channel.id, thread }));
    }
  }
}

function draw() {
  const { screen } = session;
  const channel = screen.channels.find((each) => each.id === place.channel) ?? screen.channels[0];
  if (channel.id !== place.channel) Object.assign(place, { channel: channel.id, thread: "", tab: "" });
  place.person = screen.me;
  const address = `/?${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
  if (address !== location.pathname + location.search) history.replaceState(null, "", address);

  const atHome = place.tab === "home";
  $("#home").hidden = !atHome;
  $("#channel").hidden = atHome;
  $("#thread").hidden = !place.thread;
  if (atHome) {
    drawBlocks($("#home"), screen.home ?? { blocks: [] });
  } else {
    drawChannel($("#channel .messages"), channel, (thread) => go({ thread }));
    seen.set(place.person + channel.id, channel.messages.at(-1)?.ts);
  }
  drawThread($("#thread .messages"), channel, place.thread);
  drawHeader(channel);
  drawSidebar(screen);
  drawModal();
  notify(screen);
  $("#violations").hidden = !screen.violations.length;
  sync($("#violations ul"), screen.violations.map((detail, index) => [index, () => h("li", {}, detail)]));
}

function actAs(person) {
  let isFirstScreen = true;
  const onScreen = () => {
    draw();
    if (isFirstScreen && place.tab === "home") act("open_app", { tab: "home" });
    isFirstScreen = false;
  };
  follow(person, onScreen, (offline) => ($("#offline").hidden = !offline));
}

$("#channel").append(composer("Message, or / for commands", () => ({ channel: place.channel })));
$("#thread").append(composer("Reply", () => ({ channel: place.channel, thread_ts: place.thread })));
$("#thread header button").onclick = () => go({});
$("#menu").onclick = () => document.body.classList.toggle("choosing");
$("#person").onchange = (event) => {
  document.body.classList.remove("choosing");
  actAs(event.target.value);
};
$("#channel .composer input").focus();
actAs(place.person);
