// Turns the nested list of a forest into a drawing that pans, zooms and folds.
"use strict";

{
  const { hierarchy, linkHorizontal, select, tree, zoom, zoomIdentity } = provenanceD3;
  const COLUMN = 450; // a card, and the edge that leads to it
  const CARD = 270;
  const GAP = 14;
  const MARGIN = 24;
  const SHOWN_WHOLE = 24; // files; a larger family starts folded
  const CHILDREN_AT_ONCE = 5;
  const SMALLEST_LEGIBLE_SCALE = 0.75;

  const viewport = document.querySelector(".pv-explorer");
  const forest = viewport.querySelector(".pv-forest");
  const nodeOf = new Map();

  function button(text, onClick) {
    const element = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    element.addEventListener("click", onClick);
    return element;
  }

  function read(item, parent) {
    const node = { parent, card: item.firstElementChild, doubtful: item.matches(".pv-doubtful") };
    node.children = [...item.querySelectorAll(":scope > ul > li")].map((child) => read(child, node));
    node.children.sort((a, b) => b.holdsCurrent - a.holdsCurrent || b.size - a.size);
    node.size = node.children.reduce((sum, child) => sum + child.size, 1);
    node.holdsCurrent = node.card.matches(".pv-current") || node.children.some((child) => child.holdsCurrent);
    node.shown = node.children.length;
    node.card.tabIndex = -1;
    node.card.classList.toggle("pv-doubtful", node.doubtful);
    nodeOf.set(node.card, node);
    if (node.children.length) {
      node.toggle = node.card.appendChild(button("", () => fold(node)));
      node.toggle.className = "pv-fold";
      node.more = { parent: node, children: [], shown: 0, card: button("", () => showMore(node)) };
      node.more.card.className = "pv-node pv-more";
      nodeOf.set(node.more.card, node.more);
    }
    return node;
  }

  const top = { card: null };
  top.children = [...forest.querySelectorAll(".pv-tree > li")].map((item) => read(item, top));
  top.shown = top.children.length;
  const nodes = [...nodeOf.values()];
  if (nodes.filter((node) => node.size).length > SHOWN_WHOLE) {
    for (const node of nodes) {
      const open = node.parent === top || node.holdsCurrent;
      node.shown = open ? Math.min(node.children.length, CHILDREN_AT_ONCE) : 0;
    }
  }

  const edges = select(document.createElementNS("http://www.w3.org/2000/svg", "svg")).attr("aria-hidden", true);
  forest.replaceChildren(edges.node(), ...top.children.flatMap(cardsInReadingOrder));
  viewport.classList.add("pv-drawn");

  function cardsInReadingOrder(node) {
    return node.more ? [node.card, ...node.children.flatMap(cardsInReadingOrder), node.more.card] : [node.card];
  }

  function visibleChildren(node) {
    const shown = node.children.slice(0, node.shown);
    return node.shown && node.shown < node.children.length ? [...shown, node.more] : shown;
  }

  function layOut() {
    const root = hierarchy(top, visibleChildren);
    const places = root.descendants().slice(1);
    const drawn = new Set(places.map((place) => place.data));
    for (const node of nodes) {
      node.card.hidden = !drawn.has(node);
      if (!node.toggle) continue;
      node.toggle.textContent = node.shown ? "−" : `+${node.size - 1}`;
      node.toggle.setAttribute("aria-expanded", node.shown > 0);
      node.toggle.setAttribute("aria-label", viewport.dataset.foldLabel.replace("{count}", node.size - 1));
      const rest = node.children.slice(node.shown).reduce((sum, child) => sum + child.size, 0);
      node.more.card.textContent = viewport.dataset.moreLabel.replace("{count}", rest);
    }
    for (const node of drawn) {
      node.height = Math.max(node.card.offsetHeight, node.card.querySelector(".pv-edge")?.offsetHeight ?? 0);
    }
    const separation = (a, b) => (a.data.height + b.data.height) / 2 + GAP * (a.parent === b.parent ? 1 : 2);
    tree().nodeSize([1, COLUMN]).separation(separation)(root);
    for (const { data: node, x, y } of places) {
      Object.assign(node, { x: y - COLUMN, y: x });
      node.card.style.translate = `${node.x}px calc(${node.y}px - 50%)`;
    }
    const curve = linkHorizontal()
      .source((node) => [node.parent.x + CARD, node.parent.y])
      .target((node) => [node.parent.x + CARD + 40, node.y]);
    edges
      .selectAll("path")
      .data([...drawn].filter((node) => node.parent !== top))
      .join("path")
      .attr("class", (node) => (node.doubtful ? "pv-doubtful" : null))
      .attr("d", (node) => `${curve(node)}H${node.x}`);
    viewport.dispatchEvent(new Event("change", { bubbles: true })); // ticks may have gone out of sight
    return [...drawn];
  }

  let drawn = layOut();
  const panning = zoom()
    .scaleExtent([0.02, 2])
    .on("zoom", ({ transform: { x, y, k } }) => (forest.style.transform = `translate(${x}px, ${y}px) scale(${k})`));
  const view = select(viewport).call(panning).on("dblclick.zoom", null);
  const scale = () => view.property("__zoom").k;

  function fit(smallestScale = 0.02) {
    const width = Math.max(...drawn.map((node) => node.x)) + CARD + 2 * MARGIN;
    const first = Math.min(...drawn.map((node) => node.y - node.height / 2)) - MARGIN;
    const last = Math.max(...drawn.map((node) => node.y + node.height / 2)) + MARGIN;
    const k = Math.max(smallestScale, Math.min(1, viewport.clientWidth / width, viewport.clientHeight / (last - first)));
    const y = Math.max(0, viewport.clientHeight - k * (last - first)) / 2 - k * first;
    view.call(panning.transform, zoomIdentity.translate(k * MARGIN, y).scale(k));
  }

  function reveal(node) {
    const [card, frame] = [node.card, viewport].map((element) => element.getBoundingClientRect());
    const shift = (before, after) => Math.max(0, before + MARGIN) || Math.min(0, after - MARGIN);
    const dx = shift(frame.left - card.left, frame.right - card.right);
    const dy = shift(frame.top - card.top, frame.bottom - card.bottom);
    view.call(panning.translateBy, dx / scale(), dy / scale());
  }

  const start = () => drawn.find((node) => node.card.matches(".pv-current")) ?? top.children[0];

  // A forest too large for that opens on the file that the viewer came from, or else on its first root.
  function fitLegibly() {
    fit(SMALLEST_LEGIBLE_SCALE);
    if (scale() > SMALLEST_LEGIBLE_SCALE) return;
    const node = start();
    const x = Math.min(MARGIN, viewport.clientWidth / 2 - scale() * (node.x + CARD - COLUMN / 2));
    // On a small screen, only the top of the viewport is in the window.
    const inWindow = Math.min(viewport.clientHeight, innerHeight - viewport.getBoundingClientRect().top);
    const y = Math.max(inWindow, scale() * node.height + MARGIN) / 2 - scale() * node.y;
    view.call(panning.transform, zoomIdentity.translate(x, y).scale(scale()));
  }

  // Keeps the file that was acted on where it is, so that the eye does not lose it.
  function redrawAround(node) {
    const before = node.y;
    drawn = layOut();
    view.call(panning.translateBy, 0, before - node.y);
  }

  function fold(node) {
    node.shown = node.shown ? 0 : Math.min(node.children.length, CHILDREN_AT_ONCE);
    redrawAround(node);
  }

  function showMore(node) {
    const next = node.children[node.shown];
    node.shown = Math.min(node.children.length, node.shown + 4 * CHILDREN_AT_ONCE);
    redrawAround(node.children[0]);
    focus(next);
  }

  function focus(node) {
    if (!node?.card) return;
    (node.card.querySelector(".pv-title") ?? node.card).focus({ preventScroll: true });
    reveal(node);
  }

  function neighbour(node, step) {
    const column = drawn.filter((other) => other.x === node.x).sort((a, b) => a.y - b.y);
    return column[column.indexOf(node) + step];
  }

  const KEYS = {
    ArrowLeft: (node) => focus(node.parent),
    ArrowRight: (node) => (node.shown || !node.toggle || fold(node), focus(node.children[0])),
    ArrowUp: (node) => focus(neighbour(node, -1)),
    ArrowDown: (node) => focus(neighbour(node, 1)),
    f: (node) => node.toggle?.click(),
    x: (node) => node.card.querySelector("input")?.click(),
  };

  // The file that keys act on. It outlasts a click on the background or on a button.
  let cursor = null;
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!(key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!target.contains(viewport) && !target.closest(".pv-workspace")) return;
    while (cursor && !drawn.includes(cursor)) cursor = cursor.parent;
    if (cursor) KEYS[key](cursor);
    else if (key.startsWith("Arrow")) focus(start());
    else return;
    event.preventDefault();
  });
  viewport.addEventListener("focusin", ({ target }) => {
    cursor = nodeOf.get(target.closest(".pv-node"));
    if (target.matches(":focus-visible")) reveal(cursor);
  });
  viewport.addEventListener("toggle", ({ target }) => redrawAround(nodeOf.get(target.closest(".pv-node"))), true);

  const CONTROLS = {
    in: () => view.call(panning.scaleBy, 1.3),
    out: () => view.call(panning.scaleBy, 1 / 1.3),
    fit: () => fit(),
    unfold() {
      nodes.forEach((node) => (node.shown = node.children.length));
      drawn = layOut();
      fitLegibly();
    },
  };
  const controls = document.querySelector(".pv-view-controls");
  controls.hidden = false;
  controls.addEventListener("click", ({ target }) => CONTROLS[target.closest("[data-view]")?.dataset.view]?.());

  fitLegibly();
}
