// The notices at the top of every page.
const { byID, html, show } = await import(new URL("?dom", import.meta.url));

let shownProblems = "";

// showRefusal takes null once the files are in order.
export function showRefusal(refusal) {
  const problems = refusal?.problems ?? [];
  // An alert is read out whenever it is drawn.
  if (JSON.stringify(problems) === shownProblems) return;
  shownProblems = JSON.stringify(problems);
  byID("refusal").hidden = !refusal;
  show(byID("refusal"),
    html("strong", {}, "The last edit was refused. "), "Until it is mended, every service runs as it was before that.",
    html("ul", {}, problems.map(({ position, message }) => html("li", {}, position && [html("code", {}, position), ": "], message))));
}

export function showTrouble(message) {
  if (byID("trouble").textContent !== message) byID("trouble").textContent = message;
  byID("trouble").hidden = !message;
}
