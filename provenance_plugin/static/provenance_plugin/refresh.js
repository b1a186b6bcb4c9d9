// While a file waits for a worker, reload its lineage panel, less and less often.
"use strict";

{
  async function refreshWhilePending(element, delay = 400) {
    await new Promise((resolve) => setTimeout(resolve, delay));
    const response = await fetch(element.dataset.refresh, { redirect: "error" }).catch(() => null);
    if (response?.ok) {
      const fresh = document.createRange().createContextualFragment(await response.text()).firstElementChild;
      element.replaceWith(fresh);
      element = fresh;
    }
    if (element.dataset.refresh) refreshWhilePending(element, Math.min(delay * 1.2, 30000));
  }

  // A page with several panels loads this script once for each.
  for (const element of document.querySelectorAll("[data-refresh]:not([data-watched])")) {
    element.dataset.watched = "";
    refreshWhilePending(element);
  }
}
