// Keeps a reviewer's place across the page load that follows each action, and anything that was not saved.
"use strict";

{
  const KEPT = "provenance-review";
  const TYPED = ["note", "licensee", "licence_ends"];
  const here = location.pathname + location.search;
  const rowsOf = (form) => [...form.querySelectorAll("tr[data-flag]")];
  const boxIn = (row) => row.querySelector("input");

  document.addEventListener("submit", ({ target: form }) => {
    if (!form.matches("[data-review]")) return;
    const rows = rowsOf(form);
    const row = form.querySelector("tr[aria-current]") ?? rows.find((row) => boxIn(row).checked);
    const state = {
      page: here,
      reviewer: form.assignee.value,
      flag: row?.dataset.flag,
      ticked: rows.filter((row) => boxIn(row).checked).map((row) => row.dataset.flag),
      typed: TYPED.map((name) => [name, form[name].value]),
    };
    sessionStorage.setItem(KEPT, JSON.stringify(state));
  });

  function restore(form, state) {
    if ([...form.assignee.options].some((option) => option.value === state.reviewer)) {
      form.assignee.value = state.reviewer;
    }
    sessionStorage.setItem(KEPT, JSON.stringify({ reviewer: state.reviewer }));
    if (state.page !== here) return;
    const rows = rowsOf(form);
    if (location.hash === "#unsaved") {
      for (const [name, value] of state.typed) form[name].value = value;
      form.querySelector("details").open = Boolean(form.licensee.value || form.licence_ends.value);
      rows.filter((row) => state.ticked.includes(row.dataset.flag)).forEach((row) => boxIn(row).click());
    }
    // Where the row has left the list, the next one gets no focus: a key pressed twice must not decide it.
    const row = rows.find((row) => Number(row.dataset.flag) <= Number(state.flag));
    if (row && row.dataset.flag === state.flag) row.querySelector("a").focus();
    else row?.toggleAttribute("data-resume");
  }

  const form = document.querySelector("[data-review]");
  if (form) restore(form, JSON.parse(sessionStorage.getItem(KEPT)) ?? {});

  document.addEventListener("change", ({ target }) => {
    if (!target.dataset.mostFiles) return;
    target.setCustomValidity(target.files.length > target.dataset.mostFiles ? target.dataset.tooMany : "");
  });

  // While a case waits for a worker, renew the parts of its page that nobody is using.
  const isInUse = (part) =>
    part.querySelector("tbody :checked, :is(textarea, input, select):focus") ||
    [...part.querySelectorAll("textarea, input[type=text]")].some((field) => field.value);

  async function renewWhileWaiting(delay) {
    await new Promise((resolve) => setTimeout(resolve, delay));
    const response = await fetch(here, { redirect: "error" }).catch(() => null);
    const fresh = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html");
    if (!fresh || fresh.querySelector("[data-waiting]")) return renewWhileWaiting(Math.min(delay * 1.2, 30000));
    for (const part of document.querySelectorAll("[data-live]")) {
      if (!isInUse(part)) part.replaceWith(fresh.getElementById(part.id));
    }
  }

  if (document.querySelector("[data-waiting]")) renewWhileWaiting(400);
}
