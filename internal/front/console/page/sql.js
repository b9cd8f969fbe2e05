// The page of SQL: the views, a statement with its parameters, and its rows.
const { byID, html, plural, quiet, scrolling, show } = await import(new URL("?dom", import.meta.url));
const { describeFault } = await import(new URL("?reply", import.meta.url));
const { run } = await import(new URL("?run", import.meta.url));
const { describeFields } = await import(new URL("?services", import.meta.url));

const form = byID("query");
const statement = byID("statement");
// controls are by the parameter's name. They outlast an edit of the statement that drops it.
const controls = new Map();

const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

// parameterOrNot also matches the texts, quoted names and comments in which a colon means nothing.
const parameterOrNot = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[^]*?\*\/|:([\w$\u00a1-\uffff]+)/g;

const parameters = () => [...new Set([...statement.value.matchAll(parameterOrNot)].map((match) => match[1]).filter(Boolean))];

function showParameters() {
  show(byID("parameters"), parameters().map((name) => {
    if (!controls.has(name)) controls.set(name, html("input", { name, spellcheck: "false", autocomplete: "off" }));
    return html("label", {}, `:${name}`, controls.get(name));
  }));
}

function gather() {
  showParameters();
  const given = parameters().map((name) => [name, [controls.get(name).value]]);
  return { service: "weft.query", inputs: Object.fromEntries([...given, ["sql", [statement.value]]]), json: true, rows: true };
}

function drawCell(cell) {
  if (!cell) return html("td", { class: "quiet" }, "NULL");
  return html("td", { class: cell.isNumber && "number" }, cell.text);
}

function describeRows({ fault, table }) {
  if (fault) return describeFault(fault.message, fault.cause);
  const { columns, rows, count } = table;
  const holdsNumbers = (column) => rows.find((row) => row[column])?.[column].isNumber;
  return [
    columns.length > 0 && scrolling("Rows", html("table", {},
      html("thead", {}, html("tr", {}, columns.map((name, i) => html("th", { scope: "col", class: holdsNumbers(i) && "number" }, name)))),
      html("tbody", {}, rows.map((row) => html("tr", {}, row.map(drawCell)))))),
    quiet(rows.length < count && `The first ${rows.length.toLocaleString("en")} of `, plural(count, "row")),
  ];
}

function writeQuery({ name, view }) {
  const tests = view.inputs.filter((input) => input.required).map((input) => `${quoted(input.name)} = ''`);
  statement.value = `select * from ${quoted(name)}${tests.length ? `\nwhere ${tests.join(" and ")}` : ""}`;
  showParameters();
  statement.focus();
}

export function listViews(views) {
  const opened = [...byID("views").querySelectorAll("[open] > summary")].map((summary) => summary.textContent);
  show(byID("views"), views.length === 0 && quiet("A view is a safe service with declared outputs. There is none here."),
    views.map((service) => html("details", { open: opened.includes(service.name) }, html("summary", {}, service.name),
      service.description && quiet(service.description),
      service.view.inputs.length > 0 && [html("h4", {}, "Inputs"), describeFields(service.view.inputs)],
      html("h4", {}, "Outputs"), describeFields(service.view.outputs),
      html("button", { type: "button", class: "plain", click: () => writeQuery(service) }, "Write a query"))));
}

statement.addEventListener("input", showParameters);
statement.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  run(form, byID("rows"), gather, describeRows);
});
