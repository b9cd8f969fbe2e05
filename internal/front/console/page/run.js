const { ask, badge, html, scrolling, show } = await import(new URL("?dom", import.meta.url));

const milliseconds = (nanoseconds) => `${(nanoseconds / 1e6).toFixed(1)} ms`;

// indent only adds line breaks between tags. Parsing the text would risk showing something else.
function indent(text) {
  const start = text.search(/^</m);
  if (start < 0 || /\n\s+</.test(text.slice(start))) return text;
  let depth = 0;
  const parts = text.slice(start).split(/(?<=>)(?=<)/).map((part) => {
    if (part.startsWith("</")) depth = Math.max(0, depth - 1);
    const padded = "  ".repeat(Math.min(depth, 20)) + part;
    if (/^<[^/?!]/.test(part) && !/<\/|\/>$/.test(part)) depth++;
    return padded;
  });
  return text.slice(0, start) + parts.join("\n");
}

export const text = (label, content) => scrolling(label, html("pre", {}, indent(content) || "(nothing)"));

function describeStep(step) {
  return [
    html("h3", {}, step.name, " ", step.place && html("span", { class: "quiet" }, step.place)),
    step.failed && html("p", { class: "fault" }, step.fault),
    html("div", { class: "pair" }, (step.texts ?? []).map((t) => html("div", {}, html("h4", {}, t.title), text(t.title, t.text)))),
  ];
}

// callsOf returns the requests that a step has made itself.
function callsOf(steps, index) {
  const calls = [];
  for (let i = index + 1; steps[i]?.depth > steps[index].depth && calls.length < 20; i++) {
    if (steps[i].depth === steps[index].depth + 1) calls.push(steps[i]);
  }
  return calls.filter((step) => step.texts?.some((t) => t.title === "Sent") || steps[index].name.startsWith("task "));
}

function waterfall(steps, detail) {
  const total = Math.max(1, ...steps.map((step) => step.start + step.took));
  const choose = (index) => {
    rows.forEach((row, i) => { row.ariaPressed = String(i === index); row.tabIndex = i === index ? 0 : -1; });
    show(detail, [steps[index], ...callsOf(steps, index)].map(describeStep));
  };
  const rows = steps.map((step, index) => {
    const name = html("span", { class: "label" }, step.name, step.failed && " (failed)");
    const bar = html("span", { class: step.failed ? "bar failed" : "bar" });
    name.style.paddingLeft = `${step.depth * 0.6}rem`;
    Object.assign(bar.style, { marginLeft: `${(100 * step.start) / total}%`, width: `${(100 * step.took) / total}%` });
    const keydown = (event) => {
      const next = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: steps.length - 1 }[event.key];
      if (rows[next]) event.preventDefault(), choose(next), rows[next].focus();
    };
    return html("button", { type: "button", class: "span", title: step.name, "aria-pressed": "false", tabindex: index ? -1 : 0, click: () => choose(index), keydown },
      name, html("span", { class: "track" }, bar), html("span", { class: "took" }, milliseconds(step.took)));
  });
  const chooseNamed = (name) => {
    const index = steps.findIndex((step) => step.name === name);
    if (index >= 0) choose(index), rows[index].focus();
  };
  return { chooseNamed, node: html("div", { class: "waterfall", role: "group", "aria-label": "Waterfall. The arrow keys select a step." }, rows) };
}

// run makes a trial, and shows it in place. It returns what selects a step by its name.
export async function run(form, place, trial, showReply) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  show(place, html("p", { class: "quiet", role: "status" }, "Running…"));
  try {
    const result = await (await ask("try", trial)).json();
    const detail = html("div", { class: "detail" }, html("p", { class: "quiet" }, "Select a step to see what it held, sent and received."));
    const { node, chooseNamed } = waterfall(result.steps, detail);
    show(place,
      (result.advice ?? []).map((advice) => html("p", { class: "advice" }, advice)),
      html("div", { class: "pair" },
        html("div", { class: "reply" },
          html("h3", { role: "status" }, "Reply ", badge(String(result.status), result.status === 200 ? "good" : "bad"),
            result.degraded && badge(`degraded: ${result.degraded.join(", ")}`, "doubtful")),
          showReply(result)),
        html("div", {}, html("h3", {}, "Waterfall ", result.incomplete && badge("too large to keep whole", "doubtful")), node)),
      detail);
    return chooseNamed;
  } catch (error) {
    show(place, html("p", { class: "fault", role: "alert" }, error.message));
  } finally {
    form.ariaBusy = null;
  }
}
