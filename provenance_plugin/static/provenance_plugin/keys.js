// Keyboard control for lists and for any element with data-key; also confirmations and "tick all".
"use strict";

{
  const TYPING = "textarea, select, input:not([type=checkbox], [type=radio], [type=range])";
  const ROW = ".pv-list tbody tr";
  const boxIn = (row) => row?.querySelector("input[type=checkbox]");
  // A row stays current while the focus is elsewhere, as in a note that is being typed for it.
  const currentRow = () => document.querySelector(`${ROW}[aria-current]`);
  const focus = (row) => row?.querySelector("a")?.focus();

  document.addEventListener("focusin", ({ target }) => {
    if (!target.closest(ROW)) return;
    currentRow()?.removeAttribute("aria-current");
    target.closest(ROW).setAttribute("aria-current", "true");
  });

  function moveInList(step) {
    const rows = [...document.querySelectorAll(ROW)];
    const first = document.querySelector(`${ROW}[data-resume]`) ?? rows[0];
    focus(currentRow() ? rows[rows.indexOf(currentRow()) + step] : first);
  }

  function press(control) {
    if (control.matches("textarea")) return control.focus();
    // With nothing ticked, a key acts on the current row.
    if (control.form && !control.form.querySelector(":checked:is(input)")) boxIn(currentRow())?.click();
    control.click();
  }

  document.addEventListener("keydown", (event) => {
    if (event.target.matches(TYPING)) {
      if (event.key !== "Escape") return;
      event.target.blur();
      return focus(currentRow());
    }
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const control = document.querySelector(`.pv-workspace [data-key="${CSS.escape(event.key)}"]`);
    if (control) {
      if (!event.repeat) press(control); // a key held down must not decide a whole queue
    } else if (event.key === "j" || event.key === "k") {
      moveInList(event.key === "j" ? 1 : -1);
    } else if (event.key === "x" && currentRow()) {
      boxIn(currentRow())?.click();
    } else {
      return;
    }
    event.preventDefault();
  });

  document.addEventListener("change", ({ target }) => {
    if (!target.matches("[data-tick-all]")) return;
    target.closest("table").querySelectorAll("tbody input").forEach((box) => (box.checked = target.checked));
  }, { capture: true }); // before anything that counts the ticks
  document.querySelector("[data-print]")?.addEventListener("click", () => print());
  document.addEventListener("submit", (event) => {
    const question = event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });
}
