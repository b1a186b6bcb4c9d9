// Lays the second picture over the first, and switches between the ways of looking at them.
"use strict";

{
  function align(overlay) {
    const [lower, upper] = overlay.querySelectorAll("img");
    if (!overlay.dataset.alignment) return;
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

    function show(mode) {
      const showsFirst = mode === "flip" && viewer.dataset.mode === "flip" && !viewer.classList.contains("pv-first");
      viewer.classList.toggle("pv-first", showsFirst);
      viewer.dataset.mode = mode;
      buttons.forEach((button) => button.setAttribute("aria-pressed", button.dataset.show === mode));
      viewer.querySelector(".pv-showing").textContent = {
        flip: `Showing the ${showsFirst ? "first" : "second"}; flip again for the other.`,
        swipe: "The first is on the left.",
        difference: "Black is where they agree.",
      }[mode];
      if (mode === "swipe") swipe.focus();
    }

    buttons.forEach((button) => button.addEventListener("click", () => show(button.dataset.show)));
    swipe.addEventListener("input", () => viewer.style.setProperty("--pv-swipe", `${swipe.value}%`));
  }

  document.querySelectorAll(".pv-overlay").forEach(align);
  document.querySelectorAll(".pv-viewer").forEach(control);
}
