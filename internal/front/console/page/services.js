// The page of services: their list, and a panel for each that has been opened.
const { badge, byID, html, quiet, show } = await import(new URL("?dom", import.meta.url));
const { TrialForm } = await import(new URL("?form", import.meta.url));
const { drawGraph } = await import(new URL("?graph", import.meta.url));
const { describeReply } = await import(new URL("?reply", import.meta.url));
const { run } = await import(new URL("?run", import.meta.url));

// mostPanels bounds the memory of results that are kept for Back.
const mostPanels = 30;

let services = new Map();
// panels are by the service's name, with the one that was last shown at the end.
const panels = new Map();

const addressOf = (name) => `#services/${encodeURIComponent(name)}`;

export const describeFields = (fields) => html("ul", { class: "fields" }, fields.map((field) =>
  html("li", {}, html("code", {}, field.name), " ",
    html("span", { class: "quiet" }, field.fields ? "" : field.type, field.repeated && " list", field.secret && ", secret"),
    field.description && ` ${field.description}`,
    field.fields && describeFields(field.fields))));

// describeRole says what answers the clients of a contract.
function describeRole({ implements: operation, implementedBy, passesThrough }) {
  const line = (...parts) => html("p", { id: "role", class: "quiet" }, ...parts);
  const link = (name) => (services.has(name) ? html("a", { href: addressOf(name) }, name) : name);
  if (operation) return line("Implements ", link(operation), ".");
  if (implementedBy) return line("Implemented by ", link(implementedBy), ", which answers on a contract route. Run calls the old backend.");
  return passesThrough && line("Not implemented, so a contract route passes it through.");
}

class Panel {
  #shown = "";
  #waterfall;
  #about = html("div", {});
  #result = html("div", { id: "result" });
  #form = new TrialForm(() => this.#run());
  heading = html("h2", { tabindex: -1 });
  node = html("div", {}, this.heading, this.#about, this.#form.node, this.#result);

  // follow keeps what was typed, and the last result.
  follow(service) {
    if (JSON.stringify(service) === this.#shown) return;
    this.#shown = JSON.stringify(service);
    const { name, kind, safe, description, graph, outputs } = service;
    show(this.heading, name, " ", badge(kind), safe && badge("safe", "good"));
    show(this.#about, description && html("p", {}, description), describeRole(service),
      drawGraph(graph, (span) => this.#chooseStep(span)),
      outputs.length > 0 && html("details", {}, html("summary", {}, "Outputs: ", outputs.map((f) => f.name).join(", ")), describeFields(outputs)));
    this.#form.follow(service);
  }

  #chooseStep(name) {
    if (this.#waterfall) this.#waterfall.focusNamed(name);
    else this.#form.button.focus();
  }

  async #run() {
    this.#waterfall = await run(this.#form.node, this.#result, () => this.#form.gather(), describeReply);
  }
}

function panelOf(service) {
  const panel = panels.get(service.name) ?? new Panel();
  panels.delete(service.name);
  panels.set(service.name, panel);
  if (panels.size > mostPanels) panels.delete(panels.keys().next().value);
  panel.follow(service);
  return panel;
}

function applyFilter() {
  const wanted = byID("filter").value.toLowerCase();
  for (const link of byID("catalog").querySelectorAll("a")) link.parentNode.hidden = !link.dataset.name.toLowerCase().includes(wanted);
}

byID("filter").addEventListener("input", applyFilter);

export function listServices(all) {
  services = new Map(all.map((service) => [service.name, service]));
  show(byID("catalog"), all.map(({ name, kind, implementedBy, description }) =>
    html("li", {}, html("a", { href: addressOf(name), "data-name": name, title: description },
      html("span", {}, name), implementedBy ? badge("implemented", "good") : badge(kind)))));
  applyFilter();
}

// showService takes "" for the one that was last shown, or else the first.
export function showService(name) {
  const usual = [...panels.keys()].findLast((shown) => services.has(shown)) ?? services.keys().next().value;
  const service = services.get(name || usual);
  for (const link of byID("catalog").querySelectorAll("a")) link.ariaCurrent = link.dataset.name === service?.name ? "true" : null;
  if (!service) {
    show(byID("service"), quiet(name ? `There is no service ${name} here.` : "This console's views match no service."));
    return;
  }
  // So that Back comes to this service again.
  if (!name) location.replace(addressOf(service.name));
  const panel = panelOf(service);
  if (panel.node.isConnected) return;
  show(byID("service"), panel.node);
  // So that the keyboard need not pass through the rest of the catalog.
  if (byID("catalog").contains(document.activeElement)) panel.heading.focus();
}
