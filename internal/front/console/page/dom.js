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

// address leaves out any user and password that the page was opened with, which fetch refuses.
export const address = (query) => `${location.origin}${location.pathname}?${query}`;

export async function ask(query, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address(query), options);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `the gateway answered ${response.status}`);
}
