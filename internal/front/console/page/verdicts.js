const { address, ask, badge, byID, html } = await import(new URL("?dom", import.meta.url));

const mostKept = 200, retryAfter = 3000;
const tones = { satisfied: "good", violated: "bad", unjustified: "doubtful", inconclusive: "doubtful" };

const fact = (name, values) => values.length > 0 && [html("dt", {}, name), html("dd", {}, values.map((value) => [html("code", {}, value), " "]))];

function add(v) {
  const list = byID("found");
  list.prepend(html("li", { class: v.verdict },
    html("h3", {}, badge(v.verdict, tones[v.verdict]), " ", v.rule, " ",
      html("span", { class: "quiet" }, `in ${v.space}, `, html("time", { datetime: v.happened }, new Date(v.happened).toLocaleString()))),
    v.reason && html("p", {}, v.reason),
    html("dl", {},
      fact("Bindings", Object.entries(v.bindings).map(([name, value]) => `${name} = ${value}`)),
      fact("Witnesses", v.witnesses),
      fact("Traces", [...new Set((v.traces ?? []).map((parent) => parent.split("-")[1]))]))));
  // Satisfied ones are counted apart, so that a flood of them cannot push a violation out.
  list.querySelectorAll(v.verdict === "satisfied" ? "li.satisfied" : "li:not(.satisfied)")[mostKept]?.remove();
}

// follow reconnects by itself, as EventSource gives up for good after an error status.
async function follow(cursor) {
  const again = (why) => {
    byID("feed").textContent = `${why} Trying again…`;
    setTimeout(() => follow(cursor), retryAfter);
  };
  try {
    if (!cursor) {
      const recent = await ask("verdicts");
      (await recent.json()).forEach(add);
      cursor = recent.headers.get("Weft-Cursor");
    }
  } catch (error) {
    return again(`${error.message}.`);
  }
  const source = new EventSource(address(`verdicts&after=${encodeURIComponent(cursor)}`));
  source.addEventListener("open", () => { byID("feed").textContent = "Live. New verdicts appear at the top."; });
  source.addEventListener("verdict", (event) => { cursor = event.lastEventId; add(JSON.parse(event.data)); });
  source.addEventListener("error", () => { source.close(); again("The connection is lost."); });
}

export function startVerdicts(hasRules) {
  byID("satisfied").addEventListener("change", ({ target }) => byID("found").classList.toggle("problems", !target.checked));
  if (hasRules) follow();
  else byID("feed").textContent = "This gateway has no events block, so it evaluates no rules.";
}
