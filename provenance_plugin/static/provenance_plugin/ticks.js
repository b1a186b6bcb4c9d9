// Counts a form's ticks, those out of sight too, clears them, and carries ticked files from page to page.
"use strict";

{
  const boxesOf = (form) => [...form.querySelectorAll("input[type=checkbox][name]")];
  const tickedIn = (form) => boxesOf(form).filter((box) => box.checked);

  function count() {
    for (const counter of document.querySelectorAll("[data-tick-count]")) {
      const ticked = tickedIn(counter.closest("form"));
      const unseen = ticked.filter((box) => !box.checkVisibility()).length;
      const words = unseen ? counter.dataset.someUnseen : counter.dataset.allSeen;
      counter.querySelector("[role=status]").textContent = words.replace("{count}", ticked.length).replace("{unseen}", unseen);
      counter.querySelector("button").disabled = !ticked.length;
      counter.hidden = false;
    }
    const files = [...document.querySelectorAll(".pv-list input[name=asset]:checked")].map((box) => box.value);
    for (const link of document.querySelectorAll("a[data-keeps-ticks]")) {
      const url = new URL(link.href);
      if (files.length) url.searchParams.set("asset", files);
      else url.searchParams.delete("asset");
      link.href = url;
    }
  }

  document.addEventListener("click", ({ target }) => {
    const form = target.closest("[data-tick-count] button")?.form;
    if (!form) return;
    form.querySelectorAll("input[type=checkbox]").forEach((box) => (box.checked = false));
    form.dispatchEvent(new Event("change", { bubbles: true }));
  });
  document.addEventListener("change", count);
  document.addEventListener("toggle", count, true);
  window.addEventListener("pageshow", count);
}
