// @ts-check
// Tells the person through the browser when something new needs them, even while this tab is hidden.

const LOOK_EVERY_MILLIS = 10000;
const WANTED = "notify";

const ring = document.getElementById("page")?.dataset.ring;
const address = `board?${new URLSearchParams({ ring: ring ?? "", view: "needs" })}`;
/** @type {Set<string> | null} */
let known = null;
let version = "";

const isOn = () => "Notification" in window && Notification.permission === "granted" && localStorage.getItem(WANTED) !== null;

/** @param {Document} page */
function labelButton(page) {
  const button = page.getElementById("notify");
  if (!button) return;
  if (isOn()) button.textContent = "Stop notifying me";
  else if (!("Notification" in window) || Notification.permission === "denied") button.textContent = "This browser blocks notifications";
  else button.textContent = "Notify me in this browser";
}

async function look() {
  const response = await fetch(`${address}&seen=${version}`, { signal: AbortSignal.timeout(LOOK_EVERY_MILLIS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("page");
  if (!page) return;
  version = page.dataset.version ?? "";
  const rows = [...page.querySelectorAll("#needs > li")];
  for (const row of rows.filter(({ id }) => known && !known.has(id))) {
    // Its tag keeps several tabs from each telling of the same thing.
    const notification = new Notification(`${row.getAttribute("data-kind")} in ${ring}`, { body: row.querySelector(".title")?.textContent ?? "", tag: row.id });
    notification.onclick = () => open([...row.querySelectorAll("a.button, a.title")].at(-1)?.getAttribute("href") ?? address);
  }
  known = new Set(rows.map(({ id }) => id));
}

function lookIfWanted() {
  // A look that fails is made up for by the next.
  if (ring && isOn()) look().catch(() => undefined);
}

document.addEventListener("click", async (event) => {
  if (/** @type {Element} */ (event.target).id !== "notify" || !("Notification" in window)) return;
  if (isOn()) localStorage.removeItem(WANTED);
  else if ((await Notification.requestPermission()) === "granted") localStorage.setItem(WANTED, "");
  labelButton(document);
  lookIfWanted();
});
document.addEventListener("board:fetched", (event) => labelButton(/** @type {CustomEvent<Document>} */ (event).detail));
labelButton(document);
lookIfWanted();
setInterval(lookIfWanted, LOOK_EVERY_MILLIS);
