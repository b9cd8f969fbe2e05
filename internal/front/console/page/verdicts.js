// The page of verdicts. Each outcome has a list of its own from the gateway, so that a flood
// of satisfied ones cannot push a violation out.
const { badge, byID, fact, html, show, time } = await import(new URL("?dom", import.meta.url));
const { get, poll } = await import(new URL("?gateway", import.meta.url));
const { evidenceOf } = await import(new URL("?witness", import.meta.url));

const mostKept = 100;
const tones = { violated: "bad", unjustified: "doubtful", inconclusive: "doubtful", satisfied: "good" };
const outcomes = Object.keys(tones);

let hasRules = false;
// feed is what has been read for one choice of rule.
let feed = newFeed("");
// items are the list's, by the verdict's id.
let items = new Map();

function newFeed(rule) {
  const lists = Object.fromEntries(outcomes.map((outcome) => [outcome, { verdicts: [], isCut: false }]));
  return { rule, lists, cursor: null, refused: null };
}

function add(list, verdicts) {
  const known = new Set(list.verdicts.map((v) => v.id));
  const all = [...list.verdicts, ...verdicts.filter((v) => !known.has(v.id))];
  list.isCut ||= all.length > mostKept;
  list.verdicts = all.slice(-mostKept);
}

async function readLatest(into) {
  let cursor;
  for (const outcome of outcomes) {
    const { value, headers } = await get("verdicts", { outcome, rule: into.rule });
    into.lists[outcome] = { verdicts: value, isCut: headers.has("Weft-Truncated") };
    into.refused = headers.get("Weft-Refused");
    cursor ??= headers.get("Weft-Cursor");
  }
  into.cursor = cursor;
}

async function readFollowing(into) {
  const { value, headers } = await get("verdicts", { rule: into.rule, after: into.cursor });
  if (headers.has("Weft-Truncated")) {
    await readLatest(into);
    return;
  }
  for (const outcome of outcomes) add(into.lists[outcome], value.filter((v) => v.verdict === outcome));
  into.refused = headers.get("Weft-Refused");
  into.cursor = headers.get("Weft-Cursor");
}

function describeVerdict(v) {
  return html("li", { class: v.verdict },
    html("h3", {}, badge(v.verdict, tones[v.verdict]), " ", v.rule, " ", html("span", { class: "quiet" }, `in ${v.space}, `, time(v.happened))),
    v.reason && html("p", {}, v.reason),
    html("dl", {}, fact("Bindings", Object.entries(v.bindings).map(([name, value]) => `${name} = ${value}`))),
    evidenceOf(v),
    html("dl", {}, fact("Traces", [...new Set((v.traces ?? []).map((parent) => parent.split("-")[1]))])));
}

// drawList leaves alone the items that stay, so that a selection or the focus in one does too.
function drawList(verdicts) {
  const earlier = items;
  items = new Map(verdicts.map((v) => [v.id, earlier.get(v.id) ?? describeVerdict(v)]));
  for (const [id, item] of earlier) {
    if (!items.has(id)) item.remove();
  }
  const list = byID("found");
  [...items.values()].forEach((item, i) => {
    if (list.children[i] !== item) list.insertBefore(item, list.children[i] ?? null);
  });
}

function draw() {
  const chosen = outcomes.filter((outcome) => byID(outcome).checked);
  // Whatever is wrong comes first, and then the newest.
  const rank = (v) => Number(v.verdict === "satisfied");
  const verdicts = chosen.flatMap((outcome) => feed.lists[outcome].verdicts.toReversed());
  drawList(verdicts.sort((a, b) => rank(a) - rank(b) || Date.parse(b.detected) - Date.parse(a.detected)));

  for (const outcome of outcomes) {
    const { verdicts: kept, isCut } = feed.lists[outcome];
    byID(`count-${outcome}`).textContent = feed.cursor === null ? "" : `${kept.length}${isCut ? "+" : ""}`;
  }
  const cut = chosen.filter((outcome) => feed.lists[outcome].isCut);
  show(byID("cut"),
    cut.length > 0 && `The list is cut: it has only the latest ${mostKept} that are ${cut.join(", and the latest that are ")}. `,
    cut.length > 0 && !feed.rule && "Choose a rule to see more of that one. ",
    feed.refused && `The event store refuses these spaces, so they are left out: ${feed.refused}.`);
  byID("cut").hidden = !byID("cut").textContent;
}

async function refresh() {
  if (!hasRules || byID("page-verdicts").hidden) return;
  try {
    await (feed.cursor === null ? readLatest(feed) : readFollowing(feed));
    byID("feed").textContent = "Live. Problems come first, and then the newest.";
  } catch (error) {
    byID("feed").textContent = `${error.message} This list may lack verdicts. Trying again…`;
  }
  draw();
}

export const showVerdicts = poll(refresh);

export function listRules(catalog) {
  hasRules = catalog.hasRules;
  byID("choices").hidden = !hasRules;
  if (!hasRules) byID("feed").textContent = "This gateway has no events block, so it evaluates no rules.";
  const names = new Set(["", ...(catalog.rules ?? []), feed.rule]);
  show(byID("rule"), [...names].map((name) => html("option", { value: name, selected: name === feed.rule }, name || "All rules")));
}

show(byID("outcomes"), outcomes.map((outcome) => html("label", { class: "check" },
  html("input", { id: outcome, type: "checkbox", checked: true, change: draw }), ` ${outcome} `,
  html("strong", { id: `count-${outcome}`, class: tones[outcome] }))));

byID("rule").addEventListener("change", ({ target }) => {
  feed = newFeed(target.value);
  draw();
  showVerdicts();
});
