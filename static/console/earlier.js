// A long turn's page holds only its latest steps and events. A link to an earlier one fetches it.

function reach() {
  const name = document.getElementById(location.hash.slice(1))?.closest("[data-earlier]")?.dataset.earlier;
  if (!name) return;
  const address = new URL(location.href);
  address.searchParams.set(name, location.hash.split("-").pop());
  location.replace(address);
}

addEventListener("hashchange", reach);
reach();
