// Keeps the reviewer's place in the list of files to retire. keys.js has the keys themselves.
"use strict";

{
  const PLACE = "pv-retire-row";
  const rows = [...document.querySelectorAll("[data-retire] tbody tr")];
  const current = () => rows.findIndex((row) => row.hasAttribute("aria-current"));
  const focus = (index) => rows[Math.min(index, rows.length - 1)]?.querySelector("a").focus();

  // A decided row leaves the list, so the same place then holds the next one.
  focus(Number(sessionStorage.getItem(PLACE)));
  sessionStorage.removeItem(PLACE);
  for (const form of document.querySelectorAll("[data-retire]")) {
    form.addEventListener("submit", () => sessionStorage.setItem(PLACE, Math.max(current(), 0)));
  }
  document.querySelector("[data-skip]")?.addEventListener("click", () => {
    if (current() === rows.length - 1) document.querySelector(".pv-workspace a[rel=next]")?.click();
    else focus(current() + 1);
  });
}
