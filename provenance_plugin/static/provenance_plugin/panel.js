// While a file waits for a worker, reload its lineage panel, less and less often.
"use strict";

async function refreshWhilePending(panel, delay = 700) {
  await new Promise((resolve) => setTimeout(resolve, delay));
  const response = await fetch(panel.dataset.refresh, { redirect: "error" }).catch(() => null);
  if (response?.ok) {
    const fresh = document.createRange().createContextualFragment(await response.text()).firstElementChild;
    panel.replaceWith(fresh);
    panel = fresh;
  }
  if (panel.dataset.refresh) {
    refreshWhilePending(panel, Math.min(delay * 1.2, 30000));
  }
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".pv-panel[data-refresh]").forEach((panel) => refreshWhilePending(panel));
});
