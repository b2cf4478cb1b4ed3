// @ts-check
// Keeps the page live. Everything works without it, a reload at a time.

const POLL_MILLIS = 1000;
// A few changes make no event, such as a lease that has run out ahead of the reaper.
const WHOLE_REFRESH_POLLS = 30;

const main = document.querySelector("main");
const zoom = /** @type {HTMLInputElement | null} */ (document.getElementById("zoom"));
let version = main?.dataset.version;
let clockOffset = Number(main?.dataset.now ?? Date.now()) - Date.now();
let actions = 0;

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

function dress() {
  for (const time of document.querySelectorAll("time")) {
    const ahead = Math.round((Date.parse(time.dateTime) - Date.now() - clockOffset) / 1000);
    const countdown = `${Math.floor(ahead / 60)}:${String(ahead % 60).padStart(2, "0")}`;
    time.textContent = ahead <= 0 ? `${duration(-ahead)} ago` : ahead < 3600 ? countdown : `in ${duration(ahead)}`;
  }
  const picture = /** @type {SVGSVGElement | null} */ (document.querySelector("#graph svg"));
  for (const side of /** @type {const} */ (["width", "height"])) {
    picture?.setAttribute(side, String((picture.viewBox.baseVal[side] * Number(zoom?.value)) / 100));
  }
}

/** Whether replacing it would take something from under someone's hands. @param {Element} region */
function isInUse(region) {
  const fields = /** @type {HTMLInputElement[]} */ ([...region.querySelectorAll("input:not([type=hidden]), textarea")]);
  const isTyping = fields.some((field) => field.value !== field.defaultValue || field === document.activeElement);
  return isTyping || region.querySelector("details[open], button:hover, :active") !== null;
}

/** @param {string} html @param {Element | null} [actedOn] */
function show(html, actedOn) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const stamp = fresh.querySelector("main")?.dataset;
  if (!stamp?.version) return location.reload();
  clockOffset = Number(stamp.now) - Date.now();
  version = stamp.version;
  for (const region of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(region.id);
    if (region !== actedOn && isInUse(region)) version = "";
    else if (replacement) {
      const { scrollLeft, scrollTop } = region.querySelector("[data-scrolls]") ?? region;
      const focused = region.querySelector(":focus")?.getAttribute("href");
      region.replaceWith(replacement);
      dress();
      (replacement.querySelector("[data-scrolls]") ?? replacement).scrollTo(scrollLeft, scrollTop);
      [...replacement.querySelectorAll("a")].find((link) => focused && link.getAttribute("href") === focused)?.focus({ preventScroll: true });
    }
  }
}

/** @param {number} count */
async function poll(count) {
  const connection = document.getElementById("connection");
  const address = new URL(location.href);
  address.searchParams.set("seen", count % WHOLE_REFRESH_POLLS === 0 ? "" : (version ?? ""));
  try {
    if (!document.hidden) {
      const before = actions;
      const response = await fetch(address);
      if (response.status >= 429) throw new Error(response.statusText);
      const html = await response.text();
      // An action in the meantime has brought a newer page than this.
      if (response.status !== 204 && before === actions) show(html);
      connection?.replaceChildren();
    }
  } catch {
    connection?.replaceChildren("Reconnecting…");
  }
  setTimeout(poll, POLL_MILLIS, count + 1);
}

/** @param {HTMLFormElement} form @param {string} message */
function complain(form, message) {
  form.querySelector(".problem")?.remove();
  const problem = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: message });
  form.append(problem);
}

// Posting from here keeps what was typed if the server refuses it.
document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  const body = new URLSearchParams([...new FormData(form, event.submitter)].map(([name, value]) => [name, String(value)]));
  try {
    const response = await fetch(form.action, { method: "POST", body });
    const html = await response.text();
    const region = form.closest("[data-live]");
    actions += 1;
    if (!response.ok) complain(form, new DOMParser().parseFromString(html, "text/html").querySelector(".problem")?.textContent ?? response.statusText);
    else if (region) show(html, region);
    else location.assign(response.url);
  } catch {
    complain(form, "The server didn't answer. It is safe to try again.");
  }
});

for (const kind of ["mouseover", "focusin"]) {
  document.addEventListener(kind, (event) => {
    const node = /** @type {Element} */ (event.target).closest("[data-node]")?.getAttribute("data-node");
    document.querySelectorAll(".edge.lit").forEach((edge) => edge.classList.remove("lit"));
    if (node) document.querySelectorAll(`[data-ends~="${node}"]`).forEach((edge) => edge.classList.add("lit"));
  });
}

zoom?.addEventListener("input", dress);
dress();
setInterval(dress, 1000);
if (version) setTimeout(poll, POLL_MILLIS, 1);
