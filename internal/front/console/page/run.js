// One run: its reply, its waterfall, and the step that is selected.
const { alert, badge, html, quiet, show } = await import(new URL("?dom", import.meta.url));
const { post, Unreachable } = await import(new URL("?gateway", import.meta.url));
const { showRefusal } = await import(new URL("?notice", import.meta.url));
const { describeFault, replyHeading } = await import(new URL("?reply", import.meta.url));
const { text } = await import(new URL("?text", import.meta.url));

const mostCalls = 20;

const milliseconds = (nanoseconds) => `${(nanoseconds / 1e6).toFixed(1)} ms`;

const stateOf = (step) => ["failed", "cancelled", "running"].find((state) => step[state]) ?? "";

function remarksOn(step) {
  const remarks = [step.oneWay && "one-way", step.running ? "still running" : stateOf(step)].filter(Boolean);
  return remarks.length > 0 && ` (${remarks.join(", ")})`;
}

function describeStep(step) {
  return [
    html("h3", {}, step.name, " ", step.place && html("span", { class: "quiet" }, step.place)),
    step.failed && describeFault(step.fault, step.cause),
    step.cancelled && quiet("This step was cancelled before it could end, as its result was no longer needed."),
    step.running && quiet("This step had not ended when the console stopped waiting for it."),
    html("div", { class: "pair" }, (step.texts ?? []).map((t) => html("div", {}, html("h4", {}, t.title), text(t.title, t.text)))),
  ];
}

// callsOf returns the requests that a step has made itself.
function callsOf(steps, index) {
  const parent = steps[index];
  const isCall = (step) => parent.name.startsWith("task ") || step.texts?.some((t) => t.title === "Sent");
  const calls = [];
  for (let i = index + 1; steps[i]?.depth > parent.depth && calls.length < mostCalls; i++) {
    if (steps[i].depth === parent.depth + 1 && isCall(steps[i])) calls.push(steps[i]);
  }
  return calls;
}

function drawRow(step, total, handlers) {
  const name = html("span", { class: "label" }, step.name, remarksOn(step));
  name.style.paddingLeft = `${Math.min(step.depth, 10) * 0.6}rem`;
  const bar = html("span", { class: "bar" });
  bar.style.marginLeft = `${(100 * step.start) / total}%`;
  bar.style.width = `${(100 * step.took) / total}%`;
  return html("button", { type: "button", class: `span ${stateOf(step)}`, "aria-pressed": "false", tabindex: -1, ...handlers },
    name, html("span", { class: "track" }, bar), html("span", { class: "took" }, milliseconds(step.took)));
}

class Waterfall {
  detail = html("div", { class: "detail" }, quiet("Select a step to see what it held, sent and received."));

  constructor(steps) {
    const total = Math.max(1, ...steps.map((step) => step.start + step.took));
    this.steps = steps;
    this.rows = steps.map((step, index) =>
      drawRow(step, total, { click: () => this.choose(index), keydown: (event) => this.move(event, index) }));
    this.rows[0].tabIndex = 0;
    this.node = html("div", { class: "waterfall", role: "group", "aria-label": "Waterfall. The arrow keys select a step." }, this.rows);
  }

  choose(index) {
    this.rows.forEach((row, i) => {
      row.ariaPressed = String(i === index);
      row.tabIndex = i === index ? 0 : -1;
    });
    show(this.detail, [this.steps[index], ...callsOf(this.steps, index)].map(describeStep));
  }

  focus(index) {
    if (!this.rows[index]) return;
    this.choose(index);
    this.rows[index].focus();
  }

  focusNamed(name) {
    this.focus(this.steps.findIndex((step) => step.name === name));
  }

  move(event, from) {
    const to = { ArrowDown: from + 1, ArrowUp: from - 1, Home: 0, End: this.steps.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.focus(to);
  }

  // reveal scrolls only the waterfall, so that the reply stays in sight.
  reveal(index) {
    this.choose(index);
    this.node.scrollTop = this.rows[index].offsetTop - this.node.clientHeight / 2;
  }
}

function showResult(place, result, describeReply) {
  const waterfall = new Waterfall(result.steps);
  show(place,
    (result.advice ?? []).map((advice) => html("p", { class: "advice" }, advice)),
    html("div", { class: "pair" },
      html("div", { class: "reply" }, replyHeading(result), describeReply(result)),
      html("div", {}, html("h3", {}, "Waterfall ", result.incomplete && badge("too large to keep whole", "doubtful")), waterfall.node)),
    waterfall.detail);
  if (result.fault?.step >= 0) waterfall.reveal(result.fault.step);
  return waterfall;
}

// run makes the trial that gather gives, and shows it in place. It returns the waterfall, if there is one.
export async function run(form, place, gather, describeReply) {
  if (form.ariaBusy) return undefined;
  form.ariaBusy = "true";
  show(place, html("p", { class: "quiet", role: "status" }, "Running…"));
  try {
    const { value: result } = await post("try", await gather());
    showRefusal(result.refusedEdit);
    return showResult(place, result, describeReply);
  } catch (error) {
    show(place, alert(error.message, error instanceof Unreachable && " The call may have been made all the same."));
    return undefined;
  } finally {
    form.ariaBusy = null;
  }
}
