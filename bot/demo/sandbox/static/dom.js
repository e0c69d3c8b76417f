// Builds the page from nodes and never from HTML, so that all text stays text.

export const $ = (selector) => document.querySelector(selector);

/** `h("a.link", {href}, child, ...)`. Falsy children are skipped. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Makes the children match `[key, build]` pairs. A child whose key remains keeps its focus and input. */
export function sync(parent, wanted) {
  const keys = new Set(wanted.map(([key]) => key));
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (keys.has(child.key)) kept.set(child.key, child);
    else child.remove();
  }
  wanted.forEach(([key, build], index) => {
    const child = kept.get(key) ?? Object.assign(build(), { key });
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

/** Shows a popover under its anchor, or above it when there is more room there. */
export function showBeside(anchor, popover) {
  const box = anchor.getBoundingClientRect();
  const below = innerHeight - box.bottom;
  const upwards = below < 240 && box.top > below;
  const width = Math.max(box.width, 240);
  Object.assign(popover.style, {
    width: `${width}px`,
    left: `${Math.min(box.left, innerWidth - width - 8)}px`,
    top: upwards ? "auto" : `${box.bottom + 4}px`,
    bottom: upwards ? `${innerHeight - box.top + 4}px` : "auto",
    maxHeight: `${Math.min(320, (upwards ? box.top : below) - 12)}px`,
  });
  popover.togglePopover(true);
}

let toastTimer;

export function toast(content, onClick = () => {}) {
  const node = $("#toast");
  node.replaceChildren(...[content].flat());
  node.onclick = () => {
    node.hidePopover();
    onClick();
  };
  // Shown anew, it lies above any dialog that has opened since.
  node.togglePopover(false);
  node.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.togglePopover(false), 7000);
}
