// Sends forms that hold files in the background, to show how much has arrived.
"use strict";

{
  const texts = document.currentScript.dataset;
  const REGION = ".pv-workspace, #content";

  function showProgress(form) {
    form.querySelector(".pv-upload")?.remove();
    const line = Object.assign(document.createElement("p"), { className: "pv-upload", role: "status" });
    const [bar, words] = ["progress", "span"].map((tag) => line.appendChild(document.createElement(tag)));
    form.append(line);
    return {
      update(share) {
        if (share < 1) bar.value = share;
        else bar.removeAttribute("value");
        words.textContent = share < 1 ? texts.sending.replace("{percent}", Math.floor(100 * share)) : texts.saving;
      },
      fail(message) {
        line.classList.add("pv-error", "errornote");
        line.replaceChildren(message);
      },
    };
  }

  // Shows the server's errors or results, and keeps the files that were chosen.
  function showAnswer(form, answer) {
    const region = form.closest(REGION);
    const fresh = answer?.querySelector(region.id ? `#${region.id}` : ".pv-workspace");
    if (!fresh) return false;
    for (const input of form.querySelectorAll("input[type=file]")) {
      const twin = fresh.querySelector(`input[name="${CSS.escape(input.name)}"]`);
      if (twin) twin.files = input.files;
    }
    region.replaceChildren(...fresh.children);
    return true;
  }

  function send(form, submitter) {
    const progress = showProgress(form);
    const request = Object.assign(new XMLHttpRequest(), { responseType: "document" });
    request.open("POST", form.getAttribute("action") ?? "");
    request.setRequestHeader("X-Provenance-Upload", "1");
    request.upload.onprogress = ({ loaded, total }) => progress.update(loaded / total);
    request.onloadend = () => {
      const onward = request.status === 204 && request.getResponseHeader("Location");
      if (onward) return location.assign(onward);
      form.removeAttribute("aria-busy");
      if (request.status === 413) progress.fail(texts.tooLarge);
      else if (request.status !== 200 || !showAnswer(form, request.response)) progress.fail(texts.failed);
    };
    form.setAttribute("aria-busy", true);
    progress.update(0);
    request.send(new FormData(form, submitter));
  }

  window.addEventListener("submit", (event) => {
    const form = event.target;
    const hasFiles = [...form.querySelectorAll("input[type=file]")].some((input) => input.files.length);
    if (event.defaultPrevented || !hasFiles || !form.closest(REGION)) return;
    event.preventDefault();
    if (!form.hasAttribute("aria-busy")) send(form, event.submitter);
  });
  window.addEventListener("pageshow", ({ persisted }) => {
    if (persisted && document.querySelector("form[aria-busy]")) location.reload();
  });
}
