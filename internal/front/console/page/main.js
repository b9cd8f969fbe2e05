// A static import could not name a module by its query alone, and the console has only one path.
const load = (name) => import(new URL(`?${name}`, import.meta.url));
const { byID } = await load("dom");
const { get, poll } = await load("gateway");
const { showRefusal, showTrouble } = await load("notice");
const { listServices, showService } = await load("services");
const { listViews } = await load("sql");
const { listRules, showVerdicts } = await load("rules");

let version;

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function navigate() {
  const [wanted, ...rest] = location.hash.slice(1).split("/");
  const page = byID(`page-${wanted}`) ? wanted : "services";
  for (const link of document.querySelectorAll("header a")) {
    link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
    byID(`page-${link.hash.slice(1)}`).hidden = !link.ariaCurrent;
  }
  if (page === "services") showService(decoded(rest.join("/")));
  if (page === "verdicts") showVerdicts();
}

async function loadCatalog() {
  const { value: catalog } = await get("catalog");
  catalog.services.sort((a, b) => a.name.localeCompare(b.name));
  listServices(catalog.services);
  listViews(catalog.services.filter((service) => service.view));
  listRules(catalog);
  navigate();
}

async function follow() {
  try {
    const { value: state } = await get("state");
    showRefusal(state.refusedEdit);
    if (state.version !== version) await loadCatalog();
    version = state.version;
    showTrouble("");
  } catch (error) {
    showTrouble(`${error.message} What is shown may be out of date.`);
  }
}

addEventListener("hashchange", () => version && navigate());
poll(follow);
