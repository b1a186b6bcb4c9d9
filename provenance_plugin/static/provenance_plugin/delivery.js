// Checks a delivery one file at a time, so that no request is large or long. Only this page holds the result.
"use strict";

{
  const texts = document.currentScript.dataset;
  const [form, results, words] = ["delivery", "checked", "progress"].map((id) => document.getElementById(`pv-${id}`));
  const [bar, problem] = ["progress", ".pv-error"].map((selector) => form.querySelector(selector));
  const buttons = Object.fromEntries([...form.querySelectorAll("button")].map((one) => [one.dataset.step, one]));
  const table = results.querySelector("tbody");
  const counts = [...results.querySelectorAll(".pv-counts a")];
  let [files, isRunning, isPausing] = [[], false, false];

  const pathOf = (file) => file.webkitRelativePath || file.name;
  const nextFile = () => files[table.rows.length];
  const isShown = (row) => counts.every((count) => !count.ariaCurrent || count.dataset.status === row.dataset.status);

  function show() {
    const [done, canResume] = [table.rows.length, !isRunning && nextFile()];
    const shown = {
      start: !isRunning, pause: isRunning, resume: canResume, skip: canResume && problem.textContent, export: done,
    };
    for (const [step, button] of Object.entries(buttons)) button.hidden = !shown[step];
    Object.assign(bar, { hidden: false, max: files.length, value: done });
    words.textContent = texts.progress.replace("{done}", done).replace("{all}", files.length);
    results.hidden = !done;
  }

  // The token is read from a fresh page after a failure, as signing in again renews it.
  async function pageFor(options) {
    const response = await fetch(location.pathname, options).catch(() => null);
    const page = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
    const token = page.querySelector("#pv-delivery [name=csrfmiddlewaretoken]");
    if (token) form.csrfmiddlewaretoken.value = token.value;
    return [page, response?.status];
  }

  async function check(file, isSkipped) {
    const body = new FormData();
    body.set(isSkipped ? "skip" : "path", pathOf(file));
    if (!isSkipped) body.set("files", file);
    const headers = { "X-CSRFToken": form.csrfmiddlewaretoken.value };
    const [page, status] = await pageFor({ method: "POST", body, headers });
    const row = page.querySelector("#pv-checked tbody tr");
    if (row) {
      table.append(Object.assign(row, { hidden: !isShown(row) }));
      counts.find((count) => count.dataset.status === row.dataset.status).firstChild.textContent++;
    } else {
      const reason = page.querySelector("#pv-delivery .pv-error")?.textContent;
      problem.textContent = `${pathOf(file)}: ${reason || (status === 413 ? texts.tooLarge : texts.failed)}`;
    }
    return row;
  }

  async function run(skipsFirst) {
    const hadFailed = problem.textContent;
    [isRunning, isPausing, problem.textContent] = [true, false, ""];
    show();
    if (hadFailed) await pageFor();
    for (let skips = skipsFirst; !isPausing && nextFile() && (await check(nextFile(), skips)); skips = false) show();
    isRunning = false;
    show();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const chosen = [...form.querySelectorAll("input[type=file]")].flatMap((input) => [...input.files]);
    if (isRunning || !chosen.length) return;
    files = chosen.filter((file) => !/\/\.|\.xmp$/i.test(pathOf(file))); // hidden files and sidecars
    files.sort((one, other) => pathOf(one).localeCompare(pathOf(other)));
    table.replaceChildren();
    for (const count of counts) count.firstChild.textContent = 0;
    run(false);
  });
  buttons.pause.addEventListener("click", () => (isPausing = true));
  buttons.resume.addEventListener("click", () => run(false));
  buttons.skip.addEventListener("click", () => run(true));
  buttons.export.addEventListener("click", () => {
    const lines = [texts.csvHeader, ...[...table.rows].map((row) => row.dataset.csv)];
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "delivery.csv" }).click();
  });
  for (const count of counts) {
    count.addEventListener("click", (event) => {
      event.preventDefault();
      for (const other of counts) other.ariaCurrent = other === count && !count.ariaCurrent ? "true" : null;
      for (const row of table.rows) row.hidden = !isShown(row);
    });
  }
  window.addEventListener("beforeunload", (event) => isRunning && event.preventDefault());
  // Following a link would lose the result.
  table.addEventListener("click", (event) => event.target.closest("a")?.setAttribute("target", "_blank"));
}
