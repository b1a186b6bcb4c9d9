// Shows the forest that a correction would give, whenever the chosen file or the kind changes.
"use strict";

{
  const form = document.querySelector(".pv-correct");
  const outcome = form.querySelector(".pv-outcome");
  let latest;

  async function foresee() {
    const fields = new FormData(form);
    if (!fields.has("kind")) return;
    const query = new URLSearchParams(["asset", "anchor", "kind"].map((name) => [name, fields.get(name)]));
    latest?.abort();
    const { signal } = (latest = new AbortController());
    outcome.setAttribute("aria-busy", "true");
    try {
      const reply = await fetch(`${location.pathname}?${query}`, { signal });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      outcome.replaceChildren(...page.querySelector(".pv-outcome").childNodes);
    } catch {
      if (signal.aborted) return;
      outcome.textContent = outcome.dataset.failed;
    }
    outcome.removeAttribute("aria-busy");
  }

  form.addEventListener("change", (event) => event.target.type === "radio" && foresee());
  // Going back to the page restores the choices, but not what was drawn for them.
  addEventListener("pageshow", () => outcome.querySelector(".pv-forest, .pv-error") || foresee());
}
