// While any row of a list waits for a worker, keeps every row's standing and thumbnail up to date.
"use strict";

{
  const MOST_AT_ONCE = 300; // ids, which have to fit in an address
  const LONGEST_DELAY = 15000;

  async function update(labels) {
    const ids = labels.map((label) => label.dataset.standingOf);
    const response = await fetch(`${labels[0].dataset.from}?asset=${ids}`, { redirect: "error" }).catch(() => null);
    if (!response?.ok) return;
    const standings = await response.json();
    for (const label of labels) {
      const id = label.dataset.standingOf;
      const { words, withReason, waiting, preview } = standings[id] ?? {};
      label.toggleAttribute("data-waiting", Boolean(waiting));
      if (words) label.textContent = "withReason" in label.dataset ? withReason : words;
      if (!preview) continue;
      const image = Object.assign(new Image(), { className: "pv-thumbnail", alt: "", loading: "lazy" });
      const blank = document.querySelector(`[data-thumbnail-of="${id}"]`);
      blank?.replaceWith(Object.assign(image, { src: preview }));
    }
  }

  async function watch() {
    for (let delay = 500; document.querySelector("[data-waiting]"); delay = Math.min(delay * 1.2, LONGEST_DELAY)) {
      await new Promise((resolve) => setTimeout(resolve, delay));
      const labels = [...document.querySelectorAll("[data-standing-of]")];
      while (labels.length) await update(labels.splice(0, MOST_AT_ONCE));
    }
  }

  window.addEventListener("load", watch);
}
