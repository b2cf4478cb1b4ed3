// @ts-check
// Keeps the page live, by fetching it again and morphing the changes in. It takes nothing from the person using it.
// Everything works without it, a reload at a time.

/** @type {typeof import("idiomorph").Idiomorph} */
const { morph } = Reflect.get(window, "Idiomorph");

const POLL_MILLIS = 1000;
const PATIENCE_MILLIS = 6000;
// A click that comes this soon after a button has come under the pointer was meant for what was there before.
const REACTION_MILLIS = 600;
const CONTROL = "a, button, summary";

const page = document.getElementById("page");
const connection = document.getElementById("connection");
let pointer = { x: -1, y: -1 };
/** @type {{control?: Element | null, at: number}} */
let newcomer = { at: -Infinity };
let refreshedAt = performance.now();
let updates = 0;

/** @param {Element} field */
function hasInput(field) {
  if (field instanceof HTMLSelectElement) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((it) => it.defaultSelected));
  if (field instanceof HTMLTextAreaElement) return field.value !== field.defaultValue;
  return field instanceof HTMLInputElement && (field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);
}

/** @param {Node} form */
const isUnsent = (form) => form instanceof HTMLFormElement && ("busy" in form.dataset || [...form.elements].some(hasInput));

/** Its hidden fields say what the typing was based on, so none of it may change. @param {Node} form */
const isInUse = (form) => isUnsent(form) || (form instanceof HTMLFormElement && form.querySelector(".problem") !== null);

/** @param {Element} element */
const hasTyping = (element) => [element, ...element.querySelectorAll("form")].some(isUnsent);

/** The version of what is being decided on, in the part of a page that never changes. @param {Document} page */
const versionRead = (page) => page.querySelector("[data-read]")?.getAttribute("data-read") ?? "";

/** @param {Node} node */
function mayRemove(node) {
  if (!(node instanceof HTMLElement) || !hasTyping(node)) return true;
  node.classList.add("gone");
  return false;
}

/**
 * Keeps the rows of the list that is pointed at in their places, so that none moves under the pointer. New ones go
 * last, and one that is gone stays, faded, until the pointer leaves.
 * @param {Document} fresh
 */
function holdRows(fresh) {
  const list = matchMedia("(hover: hover)").matches ? document.querySelector("[data-rows]:hover") : null;
  const ghostOf = (/** @type {Element} */ row) => {
    const ghost = fresh.importNode(row, true);
    ghost.classList.add("gone");
    ghost.toggleAttribute("inert", !hasTyping(row));
    return ghost;
  };
  if (list) fresh.getElementById(list.id)?.prepend(...[...list.children].map((row) => fresh.getElementById(row.id) ?? ghostOf(row)));
}

/** @param {Node} node */
function mayMorph(node) {
  if (!(node instanceof HTMLElement)) return true;
  if (!isInUse(node)) return !("read" in node.dataset);
  node.classList.remove("gone");
  return false;
}

/** @param {string} name @param {Element} node */
function mayUpdate(name, node) {
  const isPersonsOwn = name === "open" || (["value", "checked", "selected"].includes(name) && node.id === "zoom");
  return !isPersonsOwn;
}

const underPointer = () => document.elementFromPoint(pointer.x, pointer.y);

/** @param {Element | null | undefined} control */
const meaningOf = (control) => control && `${control.textContent} ${control.getAttribute("href")} ${control.closest("form, details")?.id}`;

/** @param {Document} fresh */
function show(fresh) {
  const replacement = fresh.getElementById("page");
  if (!page || !replacement) return;
  updates += 1;
  if (versionRead(fresh) !== versionRead(document)) {
    // Its forms are for something other than what is on the screen. The next poll asks for the right ones.
    refreshedAt = -Infinity;
    return;
  }
  document.dispatchEvent(new CustomEvent("board:fetched", { detail: fresh }));
  holdRows(fresh);
  const anchor = underPointer()?.closest(`${CONTROL}, textarea, [data-rows] > *`);
  const [top, meaning] = [anchor?.getBoundingClientRect().top ?? 0, meaningOf(underPointer()?.closest(CONTROL))];
  const focusHomes = [...document.querySelectorAll("[tabindex='-1']:focus-within")].reverse();
  morph(page, replacement, {
    callbacks: {
      beforeNodeMorphed: mayMorph,
      beforeNodeRemoved: mayRemove,
      beforeAttributeUpdated: mayUpdate,
    },
  });
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
  const control = underPointer()?.closest(CONTROL);
  if (meaningOf(control) !== meaning) newcomer = { control, at: performance.now() };
  // If what had the focus is gone, the keyboard goes on from its section, and not from the next row's button.
  if (document.activeElement === document.body || document.activeElement?.closest("[inert]")) {
    /** @type {HTMLElement | undefined} */ (focusHomes.find((home) => home.isConnected))?.focus({ preventScroll: true });
  }
  document.title = fresh.title;
  document.dispatchEvent(new Event("board:updated"));
}

async function fetchNews() {
  const address = new URL(location.href);
  const isDue = performance.now() - refreshedAt >= Number(page?.dataset.refresh) * 1000;
  address.searchParams.set("seen", isDue ? "" : (page?.dataset.version ?? ""));
  address.searchParams.set("read", versionRead(document));
  const updatesBefore = updates;
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
  if (response.status >= 429) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  // An action in the meantime has brought a newer page than this.
  if (response.status === 204 || updatesBefore !== updates) return [];
  refreshedAt = performance.now();
  if (fresh.getElementById("page")) {
    show(fresh);
    return [];
  }
  if (!fresh.querySelector("[name=api_key]")) return [fresh.querySelector(".problem")?.textContent ?? response.statusText];
  // Logging in on this page would lose what has been typed on it.
  refreshedAt = -Infinity;
  return ["Your login has ended. ", Object.assign(document.createElement("a"), { href: "board", target: "_blank", textContent: "Log in again" })];
}

async function keepPolling() {
  if (!document.hidden) {
    const notice = await fetchNews().catch(() => ["Reconnecting…"]);
    const words = notice.map((part) => (typeof part === "string" ? part : part.textContent)).join("");
    if (connection && connection.textContent !== words) connection.replaceChildren(...notice);
  }
  setTimeout(keepPolling, POLL_MILLIS);
}

document.addEventListener("pointermove", (event) => (pointer = { x: event.clientX, y: event.clientY }));
document.addEventListener("pointerout", (event) => {
  const list = /** @type {Element} */ (event.target).closest("[data-rows]");
  if (list && !list.contains(/** @type {Node | null} */ (event.relatedTarget))) list.querySelectorAll(":scope > .gone[inert]").forEach((row) => row.remove());
});

// The second click of a double click is never a decision, even on the next page. `detail` counts the clicks, and is 0
// for a key.
document.addEventListener(
  "click",
  (event) => {
    const control = /** @type {Element} */ (event.target).closest(CONTROL);
    const isTooSoon = control === newcomer.control && control?.matches("button") && performance.now() - newcomer.at < REACTION_MILLIS;
    if (control && event.detail > (isTooSoon ? 0 : 1)) event.preventDefault();
  },
  true,
);

addEventListener("beforeunload", (event) => {
  const wouldBeLost = (/** @type {HTMLFormElement} */ form) => form.method === "post" && !("plain" in form.dataset) && [...form.elements].some(hasInput);
  if ([...document.forms].some(wouldBeLost)) event.preventDefault();
});

document.addEventListener("board:acted", (event) => show(/** @type {CustomEvent<Document>} */ (event).detail));
if (page) setTimeout(keepPolling, POLL_MILLIS);
