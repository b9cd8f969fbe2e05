const { byID, html, scrolling, show } = await import(new URL("?dom", import.meta.url));
const { run } = await import(new URL("?run", import.meta.url));
const { describeFields } = await import(new URL("?services", import.meta.url));

const mostRows = 1000;

const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

function example({ name, view }) {
  const tests = view.inputs.filter((input) => input.required).map((input) => `${quoted(input.name)} = ''`);
  return `select * from ${quoted(name)}${tests.length ? `\nwhere ${tests.join(" and ")}` : ""}`;
}

// keepDigits stops JSON.parse from rounding a 64-bit integer, or dropping a decimal's zeros.
const keepDigits = (_, value, context) => (typeof value === "number" ? { digits: context?.source ?? String(value) } : value);

function cell(value) {
  if (value == null) return html("td", { class: "quiet" }, "NULL");
  return value.digits ? html("td", { class: "number" }, value.digits) : html("td", {}, String(value));
}

function showRows({ status, body }) {
  const reply = JSON.parse(body, keepDigits);
  if (status !== 200) return html("p", { class: "fault", role: "alert" }, reply.detail);
  const rows = reply.row.slice(0, mostRows);
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const count = `${reply.row.length} ${reply.row.length === 1 ? "row" : "rows"}`;
  return [
    rows.length > 0 && scrolling("Rows", html("table", {},
      html("thead", {}, html("tr", {}, columns.map((name) => html("th", { scope: "col", class: rows[0][name]?.digits && "number" }, name)))),
      html("tbody", {}, rows.map((row) => html("tr", {}, columns.map((name) => cell(row[name]))))))),
    html("p", { class: "quiet" }, rows.length < reply.row.length ? `The first ${mostRows} of ${count}` : count),
  ];
}

export function startSQL(views) {
  const [form, statement] = [byID("query"), byID("statement")];
  show(byID("views"), views.length === 0 && html("p", { class: "quiet" }, "A view is a safe service with declared outputs. There is none here."),
    views.map((service) => html("details", {}, html("summary", {}, service.name),
      service.view.inputs.length > 0 && [html("h4", {}, "Inputs"), describeFields(service.view.inputs)],
      html("h4", {}, "Outputs"), describeFields(service.view.outputs),
      html("button", { type: "button", class: "plain", click: () => { statement.value = example(service); statement.focus(); } }, "Write a query"))));
  statement.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(form, byID("rows"), { service: "weft.query", inputs: { sql: [statement.value] }, json: true }, showRows);
  });
}
