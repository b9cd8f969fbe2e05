const { badge, byID, html, show } = await import(new URL("?dom", import.meta.url));
const { drawGraph } = await import(new URL("?graph", import.meta.url));
const { run, text } = await import(new URL("?run", import.meta.url));

const addressOf = (name) => `#services/${encodeURIComponent(name)}`;

export function startServices(services) {
  show(byID("catalog"), services.map(({ name, kind, implementedBy }) =>
    html("li", {}, html("a", { href: addressOf(name), "data-name": name }, html("span", {}, name), implementedBy ? badge("implemented", "good") : badge(kind)))));
  byID("filter").addEventListener("input", ({ target }) => {
    for (const link of byID("catalog").querySelectorAll("a")) {
      link.parentNode.hidden = !link.dataset.name.toLowerCase().includes(target.value.toLowerCase());
    }
  });
}

export const describeFields = (fields) => html("ul", { class: "fields" }, fields.map((field) =>
  html("li", {}, html("code", {}, field.name), " ",
    html("span", { class: "quiet" }, field.fields ? "" : field.type, field.repeated && " list", field.secret && ", secret"),
    field.fields && describeFields(field.fields))));

// skeleton is XML for the author to fill in.
const skeleton = (fields) => fields.map(({ name, fields }) => `<${name}>${skeleton(fields ?? [])}</${name}>`).join("");

function control(field) {
  const options = field.options ?? (field.type === "boolean" ? ["true", "false"] : null);
  const common = { required: field.required, placeholder: field.default, spellcheck: "false", autocomplete: "off" };
  if (field.type === "document") return html("textarea", { ...common, rows: 3, placeholder: field.fields ? skeleton(field.fields) : "XML" });
  if (field.repeated && !field.secret) return html("textarea", { ...common, rows: 2, placeholder: "One on each line" });
  if (options) return html("select", common, html("option", { value: "" }, field.default), options.map((value) => html("option", { value }, value)));
  return html("input", { ...common, type: field.secret ? "password" : field.type === "date" ? "date" : "text" });
}

function trialForm(service, submit) {
  const controls = service.inputs.map(control);
  const pairs = html("textarea", { rows: 2, spellcheck: "false", placeholder: "name=value, one on each line" });
  const body = html("textarea", { rows: 4, spellcheck: "false" });
  const json = html("input", { type: "checkbox" });
  const gather = () => {
    const inputs = Object.create(null);
    service.inputs.forEach((field, i) => {
      const { value } = controls[i];
      if (value) inputs[field.name] = field.repeated && field.type !== "document" ? value.split("\n").filter(Boolean) : [value];
    });
    for (const line of pairs.value.split("\n").filter(Boolean)) {
      const [name, ...value] = line.split("=");
      (inputs[name] ??= []).push(value.join("="));
    }
    return { service: service.name, inputs, body: body.value.trim(), json: json.checked };
  };
  return html("form", { id: "trial", submit: (event) => { event.preventDefault(); submit(event.target, gather()); } },
    html("div", { class: "inputs" },
      service.inputs.map((field, i) => html("label", {},
        html("span", {}, field.name, " ", html("span", { class: "quiet" }, field.type, !field.required && ", optional")), controls[i])),
      service.generic && [html("label", {}, "Inputs", pairs), html("label", {}, "XML or SOAP to send", body)]),
    html("div", { class: "actions" }, html("button", {}, "Run"), html("label", { class: "check" }, json, " As JSON"),
      !service.safe && html("span", { class: "quiet" }, "This is a real call, and it may change something.")));
}

// layOut indents JSON by its text, since parsing it would round long numbers.
function layOut(json) {
  let depth = 0;
  return json.replace(/"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]/g, (token) => {
    if (token === "{" || token === "[") return `${token}\n${"  ".repeat(++depth)}`;
    if (token === "}" || token === "]") return `\n${"  ".repeat(depth = Math.max(0, depth - 1))}${token}`;
    return { ",": `,\n${"  ".repeat(depth)}`, ":": ": " }[token] ?? token;
  });
}

// describeRole says what answers the clients of a contract.
function describeRole({ implements: operation, implementedBy, passesThrough }) {
  const line = (...parts) => html("p", { id: "role", class: "quiet" }, ...parts);
  const link = (name) => html("a", { href: addressOf(name) }, name);
  if (operation) return line("Implements ", link(operation), ".");
  if (implementedBy) return line("Implemented by ", link(implementedBy), ", which answers on a contract route. Run calls the old backend.");
  return passesThrough && line("Not implemented, so a contract route passes it through.");
}

let current;

export function showService(services, name) {
  const service = services.find((s) => s.name === name) ?? (name ? undefined : current ?? services[0]);
  if (!service) {
    current = undefined;
    return show(byID("service"), html("p", { class: "quiet" }, name ? `There is no service ${name} here.` : "This console's views match no service."));
  }
  if (service === current) return;
  current = service;
  for (const link of byID("catalog").querySelectorAll("a")) link.ariaCurrent = link.dataset.name === service.name ? "true" : null;
  const result = html("div", { id: "result" });
  const heading = html("h2", { tabindex: -1 }, service.name, " ", badge(service.kind), service.safe && badge("safe", "good"));
  let chooseStep;
  const showReply = ({ body }) => text("Reply", body.startsWith("{") ? layOut(body) : body.replace(/^<\?xml.*?\?>\s*/, ""));
  show(byID("service"), heading, describeRole(service),
    drawGraph(service.graph, (span) => (chooseStep ? chooseStep(span) : byID("trial").querySelector("button").focus())),
    service.outputs.length > 0 && html("details", {}, html("summary", {}, "Outputs: ", service.outputs.map((f) => f.name).join(", ")), describeFields(service.outputs)),
    trialForm(service, async (form, trial) => { chooseStep = await run(form, result, trial, showReply) ?? chooseStep; }),
    result);
  // So that the keyboard need not pass through the rest of the catalog.
  if (byID("catalog").contains(document.activeElement)) heading.focus();
}
