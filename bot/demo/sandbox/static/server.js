// The page's side of page.py.

import { toast } from "./dom.js";

export const session = { screen: null };

// What the server added to the blocks for drawing; the app must not see it.
const withoutAdditions = (key, value) => (key === "spans" || key === "current" ? undefined : value);

/** Resolves to the answer. One with a `problem` has been shown to the person already. */
export async function ask(action, fields) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const body = JSON.stringify({ user: session.screen.me, zone, ...fields }, withoutAdditions);
  const answer = await fetch(`/page/${action}`, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ problem: "The sandbox is not running." }));
  if (answer.problem) toast(answer.problem);
  return answer;
}

let earlier = Promise.resolve();

/** Like `ask`, but in order, so that a submission never overtakes what was typed. */
export function act(action, fields) {
  earlier = earlier.then(() => ask(action, fields));
  return earlier;
}

let following = new AbortController();

/** Calls `draw` whenever this person's screen changes, and `setOffline` after every try. */
export async function follow(user, draw, setOffline) {
  following.abort();
  following = new AbortController();
  const { signal } = following;
  let since = "";
  while (!signal.aborted) {
    const screen = await fetch(`/page/screen?${new URLSearchParams({ user, since })}`, { signal })
      .then((response) => response.json())
      .catch(() => null);
    if (signal.aborted) return;
    setOffline(!screen);
    since = screen?.version ?? "";
    if (screen) {
      session.screen = screen;
      draw();
    } else {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}
