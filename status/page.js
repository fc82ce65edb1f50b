// Replaces <main> with a newly fetched copy, preserving open <details> and scroll positions.
async function refreshPage() {
  const response = await fetch(location.href, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(10000) });
  const next = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (!response.ok || response.redirected || !next) throw new Error("not the status page");
  if (!getSelection().isCollapsed) return; // keep the user's text selection

  const current = document.querySelector("main");
  const scrollOffsets = [...current.querySelectorAll(".scroll")].map((table) => table.scrollTop);
  for (const details of next.querySelectorAll("details")) {
    details.open = document.getElementById(details.id)?.open ?? details.open;
  }
  current.replaceWith(next);
  next.querySelectorAll(".scroll").forEach((table, i) => (table.scrollTop = scrollOffsets[i] ?? 0));
}

(async () => {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (document.hidden) continue;
    document.getElementById("stale").hidden = await refreshPage().then(() => true, () => false);
  }
})();
