// What a verdict rests on. Finding that takes a search of the event store, so it waits until the verdict is in sight.
const { fact, html, quiet, show, time } = await import(new URL("?dom", import.meta.url));
const { get } = await import(new URL("?gateway", import.meta.url));

// searches is the last of a queue, so that a long list does not start them all at once.
let searches = Promise.resolve();

function describeWitness({ id, source, type, time: happened, fields, isHidden }) {
  return html("li", {}, html("strong", {}, type), " ", time(happened), " ", html("span", { class: "quiet" }, `(id ${id}, from ${source})`),
    html("div", {}, (fields ?? []).map(({ name, text }) => [html("code", {}, `${name} = ${text}`), " "]),
      isHidden && html("span", { class: "quiet" }, "Any other fields are left out, as its service is not among this console's views.")));
}

function describeEvidence(verdict, { rule, witnesses, missing }) {
  const found = witnesses ?? [];
  return [
    html("dt", {}, "Rule"),
    html("dd", {}, rule ? html("pre", {}, rule) : html("span", { class: "quiet" }, "It is no longer in any file.")),
    verdict.witnesses.length > 0 && [html("dt", {}, "Witnesses"), html("dd", {},
      html("ol", { class: "witnesses" }, found.map(describeWitness)),
      found.length + (missing?.length ?? 0) > verdict.witnesses.length && quiet("Some of these events only share the id of a witness."),
      missing?.length > 0 && quiet(`No longer stored, or too far back to find: ${missing.join(", ")}`))],
  ];
}

async function search(verdict, place) {
  try {
    const { value } = await get("evidence", { space: verdict.space, rule: verdict.rule, outcome: verdict.verdict, id: verdict.id });
    show(place, describeEvidence(verdict, value));
  } catch (error) {
    const again = html("button", { type: "button", class: "plain", click: () => search(verdict, place) }, "Try again");
    show(place, fact("Witnesses", verdict.witnesses), html("dt", {}), html("dd", {}, error.message, " ", again));
  }
}

function isInSight(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// evidenceOf returns a list that has the ids of the witnesses, until more is known.
export function evidenceOf(verdict) {
  const place = html("dl", {}, fact("Witnesses", verdict.witnesses) || html("dt", {}, "Rule"));
  let isAsked = false;
  async function takeTurn() {
    // Newer verdicts may have pushed it away meanwhile.
    if (isAsked || !isInSight(place)) return;
    isAsked = true;
    observer.disconnect();
    await search(verdict, place);
  }
  const observer = new IntersectionObserver((entries) => {
    if (entries.at(-1).isIntersecting) searches = searches.then(takeTurn);
  });
  observer.observe(place);
  return place;
}
