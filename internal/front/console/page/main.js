// A static import could not name a module by its query alone, and the console has only one path.
const { ask, byID } = await import(new URL("?dom", import.meta.url));
const { showService, startServices } = await import(new URL("?services", import.meta.url));
const { startSQL } = await import(new URL("?sql", import.meta.url));
const { startVerdicts } = await import(new URL("?rules", import.meta.url));

function navigate(catalog) {
  const [wanted, ...rest] = location.hash.slice(1).split("/");
  const page = byID(`page-${wanted}`) ? wanted : "services";
  for (const link of document.querySelectorAll("header a")) {
    link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
    byID(`page-${link.hash.slice(1)}`).hidden = !link.ariaCurrent;
  }
  if (page === "services") showService(catalog.services, decodeURIComponent(rest.join("/")));
}

try {
  const catalog = await (await ask("catalog")).json();
  catalog.services.sort((a, b) => a.name.localeCompare(b.name));
  startServices(catalog.services);
  startSQL(catalog.services.filter((service) => service.view));
  startVerdicts(catalog.hasRules);
  addEventListener("hashchange", () => navigate(catalog));
  navigate(catalog);
} catch (error) {
  byID("trouble").textContent = `The console cannot start: ${error.message}`;
  byID("trouble").hidden = false;
}
