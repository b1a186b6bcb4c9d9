// Lays the second picture over the first, and switches between the ways of looking at them.
"use strict";

{
  function align(overlay) {
    const [lower, upper] = overlay.querySelectorAll("img");
    if (overlay.dataset.shared) {
      const corners = overlay.dataset.shared.split(" ").map((point) => point.split(",").map((share) => `${100 * share}%`).join(" "));
      overlay.style.setProperty("--pv-shared", `polygon(${corners})`);
    }
    // The stored homography is between unit squares, and both pictures are drawn at the first one's size.
    const [a, b, c, d, e, f, g, h, i] = overlay.dataset.alignment.split(",").map(Number);
    new ResizeObserver(() => {
      const { width: w, height: t } = lower.getBoundingClientRect();
      if (!w || !t) return;
      const columns = [a, (d * t) / w, 0, g / w, (b * w) / t, e, 0, h / t, 0, 0, 1, 0, c * w, f * t, 0, i];
      upper.style.transform = `matrix3d(${columns})`;
    }).observe(lower);
  }

  function control(viewer) {
    const buttons = viewer.querySelectorAll("[data-show]");
    const swipe = viewer.querySelector(".pv-swipe");

    function show(chosen) {
      const { show: mode, hint = "", hintFirst } = chosen.dataset;
      const showsFirst = mode === "flip" && viewer.dataset.mode === "flip" && !viewer.classList.contains("pv-first");
      viewer.classList.toggle("pv-first", showsFirst);
      viewer.dataset.mode = mode;
      buttons.forEach((button) => button.setAttribute("aria-pressed", button === chosen));
      if (viewer.querySelector(".pv-overlay")) viewer.querySelector(".pv-showing").textContent = showsFirst ? hintFirst : hint;
      if (mode === "swipe") swipe.focus();
    }

    buttons.forEach((button) => button.addEventListener("click", () => show(button)));
    swipe.addEventListener("input", () => viewer.style.setProperty("--pv-swipe", `${swipe.value}%`));
  }

  document.querySelectorAll(".pv-overlay").forEach(align);
  document.querySelectorAll(".pv-viewer").forEach(control);
}
