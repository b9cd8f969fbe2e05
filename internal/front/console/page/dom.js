// All that the page shows is built here, and a string only ever becomes a text node.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...shown(children));
  return node;
}

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const show = (parent, ...children) => parent.replaceChildren(...shown(children));

export const byID = (id) => document.getElementById(id);

export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);

// scrolling lets the keyboard reach what is wider or taller than its box.
export const scrolling = (label, ...children) =>
  html("div", { class: "scrolling", tabindex: 0, role: "group", "aria-label": label }, children);

export const quiet = (...children) => html("p", { class: "quiet" }, children);

export const alert = (...children) => html("p", { class: "fault", role: "alert" }, children);

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// fact is one entry of a dl. It is left out if it has no values.
export const fact = (name, values) =>
  values.length > 0 && [html("dt", {}, name), html("dd", {}, values.map((value) => [html("code", {}, value), " "]))];

export function time(iso) {
  const digits = { hourCycle: "h23", year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 };
  return html("time", { datetime: iso }, new Date(iso).toLocaleString(undefined, digits));
}
