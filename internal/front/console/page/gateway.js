// How the page talks to its gateway.

const pollEvery = 1500;
// pollTimeout is for a network that has gone silent, which a browser would wait minutes for.
const pollTimeout = 15000;

// Unreachable means that no whole answer has come.
export class Unreachable extends Error {
  constructor() {
    super("The gateway cannot be reached. Check the network, and that Caddy is running.");
  }
}

// address leaves out any user and password that the page was opened with, which fetch refuses.
const address = (query) => `${location.origin}${location.pathname}?${query}`;

function complaintOf(status, text) {
  if (status === 401) return "The gateway wants you to sign in again. Reload the page.";
  try {
    return JSON.parse(text).detail ?? `The gateway answered ${status}.`;
  } catch {
    return `The gateway answered ${status}.`;
  }
}

async function exchange(query, options) {
  let response, text;
  try {
    response = await fetch(address(query), options);
    text = await response.text();
  } catch {
    throw new Unreachable();
  }
  if (!response.ok) throw new Error(complaintOf(response.status, text));
  try {
    return { value: JSON.parse(text), headers: response.headers };
  } catch {
    throw new Error("Something other than the console has answered. If you have been signed out, reload the page.");
  }
}

// get gives the reply's JSON as value, and its headers.
export const get = (what, parameters = {}) =>
  exchange(`${what}&${new URLSearchParams(parameters)}`, { signal: AbortSignal.timeout(pollTimeout) });

export const post = (what, body) =>
  exchange(what, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

// poll does some work now, and again and again while the tab can be seen. It returns what
// asks for another round at once. Rounds never overlap.
export function poll(work) {
  let timer, isWorking = false, isWanted = false;
  async function round() {
    clearTimeout(timer);
    isWanted = isWorking;
    if (isWorking) return;
    isWorking = true;
    try {
      await work();
    } finally {
      isWorking = false;
      if (isWanted || !document.hidden) timer = setTimeout(round, isWanted ? 0 : pollEvery);
    }
  }
  document.addEventListener("visibilitychange", () => document.hidden || round());
  round();
  return round;
}
