// Keyboard control for lists and for any element with data-key; also confirmations and "tick all".
"use strict";

{
  const TYPING = "textarea, select, input:not([type=checkbox], [type=radio], [type=range])";
  const rows = [...document.querySelectorAll(".pv-list tbody tr")];
  const boxIn = (row) => row?.querySelector("input[type=checkbox]");
  const focusedRow = () => document.activeElement.closest(".pv-list tbody tr");

  function moveInList(step) {
    const index = rows.indexOf(focusedRow());
    rows[index < 0 ? 0 : index + step]?.querySelector("a")?.focus();
  }

  function press(control) {
    if (control.matches("textarea")) return control.focus();
    // With nothing ticked, a key acts on the row that has the focus.
    if (control.form && !control.form.querySelector(":checked:is(input)")) boxIn(focusedRow())?.click();
    control.click();
  }

  document.addEventListener("keydown", (event) => {
    if (event.target.matches(TYPING)) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const control = document.querySelector(`.pv-workspace [data-key="${CSS.escape(event.key)}"]`);
    if (control) {
      if (!event.repeat) press(control); // a key held down must not decide a whole queue
    } else if (event.key === "j" || event.key === "k") {
      moveInList(event.key === "j" ? 1 : -1);
    } else if (event.key === "x" && focusedRow()) {
      boxIn(focusedRow())?.click();
    } else {
      return;
    }
    event.preventDefault();
  });

  document.querySelector("[data-tick-all]")?.addEventListener("change", ({ target }) => {
    target.closest("table").querySelectorAll("tbody input").forEach((box) => (box.checked = target.checked));
  });
  document.querySelector("[data-print]")?.addEventListener("click", () => print());
  document.addEventListener("submit", (event) => {
    const question = event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });
}
