// @ts-check
// Fits the graph to what matters, keeps the place in it for Back, and lights the edges of the task that is pointed at.

// Smaller than this, titles can't be read, so the graph scrolls.
const SMALLEST_FIT = 60;
const PLACE = `graph ${location.search}`;

const slider = /** @type {HTMLInputElement | null} */ (document.getElementById("zoom"));
let percent = 100;
let isPlaced = false;

/** @param {Document} page */
function applyZoom(page) {
  const picture = /** @type {SVGSVGElement | null} */ (page.querySelector("#picture"));
  for (const side of /** @type {const} */ (["width", "height"])) {
    picture?.setAttribute(side, String((picture.viewBox.baseVal[side] * percent) / 100));
  }
}

function openView() {
  const canvas = document.getElementById("canvas");
  const picture = /** @type {SVGSVGElement | null} */ (document.querySelector("#picture"));
  if (isPlaced || !canvas || !picture) return;
  isPlaced = true;
  const arrival = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType("navigation")[0]);
  /** @type {[percent: number, left: number, top: number] | null} */
  const kept = arrival?.type === "navigate" ? null : JSON.parse(sessionStorage.getItem(PLACE) ?? "null");
  const fit = Math.floor((100 * (canvas.clientWidth - 20)) / picture.viewBox.baseVal.width);
  percent = kept?.[0] ?? Math.max(SMALLEST_FIT, Math.min(100, fit));
  if (slider) slider.value = String(percent);
  applyZoom(document);
  if (kept) return canvas.scrollTo(kept[1], kept[2]);
  const [view, focus] = [canvas, canvas.querySelector("[data-focus]") ?? canvas].map((it) => it.getBoundingClientRect());
  canvas.scrollBy(focus.x + focus.width / 2 - view.x - view.width / 2, focus.y + focus.height / 2 - view.y - view.height / 2);
}

slider?.addEventListener("input", () => {
  const canvas = document.getElementById("canvas");
  const growth = Number(slider.value) / percent;
  // The middle of the view stays where it is.
  const [x, y] = canvas ? [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2] : [0, 0];
  percent = Number(slider.value);
  applyZoom(document);
  canvas?.scrollTo(x * growth - canvas.clientWidth / 2, y * growth - canvas.clientHeight / 2);
});

addEventListener("pagehide", () => {
  const canvas = document.getElementById("canvas");
  if (canvas) sessionStorage.setItem(PLACE, JSON.stringify([percent, canvas.scrollLeft, canvas.scrollTop]));
});

function lightEdges() {
  const node = document.querySelector("[data-node]:hover") ?? document.querySelector("[data-node]:focus");
  document.querySelectorAll(".edge.lit").forEach((edge) => edge.classList.remove("lit"));
  if (node) document.querySelectorAll(`[data-ends~="${node.getAttribute("data-node")}"]`).forEach((edge) => edge.classList.add("lit"));
}

for (const kind of ["mouseover", "focusin", "board:updated"]) document.addEventListener(kind, lightEdges);
document.addEventListener("board:fetched", (event) => applyZoom(/** @type {CustomEvent<Document>} */ (event).detail));
document.addEventListener("board:updated", openView);
openView();
