// Scrolls a panel's forest to the file's own card. As an element, it also runs in a panel that was reloaded.
"use strict";

// A page with several panels loads this script once for each.
if (!customElements.get("pv-scroller")) {
  customElements.define(
    "pv-scroller",
    class extends HTMLElement {
      connectedCallback() {
        const forest = this.querySelector(".pv-forest");
        const card = forest.querySelector(".pv-current");
        if (!card) return;
        const MARGIN = 12;
        new ResizeObserver(() => {
          const past = card.getBoundingClientRect().right - forest.getBoundingClientRect().right;
          forest.scrollLeft += past + MARGIN;
        }).observe(forest);
      }
    },
  );
}
