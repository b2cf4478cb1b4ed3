// @ts-check
// Shows each time as "3m ago" or as a countdown, by the server's clock.

let clockOffset = 0;

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

/** @param {Document} page */
function showTimes(page) {
  const selection = getSelection();
  for (const time of page.querySelectorAll("time")) {
    const ahead = Math.round((Date.parse(time.dateTime) - Date.now() - clockOffset) / 1000);
    const countdown = `${Math.floor(ahead / 60)}:${String(ahead % 60).padStart(2, "0")}`;
    const words = ahead <= 0 ? `${duration(-ahead)} ago` : ahead < 3600 ? countdown : `in ${duration(ahead)}`;
    if (time.firstChild && time.textContent !== words && !selection?.containsNode(time, true)) time.firstChild.nodeValue = words;
    if (time.title === time.dateTime) time.title = new Date(time.dateTime).toLocaleString();
  }
}

/** @param {Document} page */
function receive(page) {
  clockOffset = Number(page.getElementById("page")?.dataset.now ?? Date.now()) - Date.now();
  showTimes(page);
}

document.addEventListener("board:fetched", (event) => receive(/** @type {CustomEvent<Document>} */ (event).detail));
receive(document);
setInterval(showTimes, 1000, document);
