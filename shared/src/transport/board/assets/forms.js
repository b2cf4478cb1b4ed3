// @ts-check
// Sends forms without leaving the page, so that what was typed stays if the server refuses it.

const PATIENCE_MILLIS = 35000;
const CONFIRMATION_MILLIS = 4000;
const CONFIRMATION = "confirmation";

/** @param {string | null} words */
function confirmDone(words) {
  const place = document.getElementById(CONFIRMATION);
  if (!place || !words) return;
  place.textContent = words;
  setTimeout(() => place.textContent === words && place.replaceChildren(), CONFIRMATION_MILLIS);
}

/** @param {string} words */
function problemOf(words) {
  return Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: words });
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
function bodyOf(form, button) {
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  // The login may have been renewed since this form was last updated.
  body.set("token", document.getElementById("page")?.dataset.token ?? "");
  for (const field of form.querySelectorAll("input[type=datetime-local]")) {
    if (field instanceof HTMLInputElement && field.value) body.set(field.name, new Date(field.value).toISOString());
  }
  return body;
}

/** A form is emptied once it has been sent, so nothing more can be typed in it meanwhile. @param {HTMLFormElement} form @param {boolean} isBusy */
function setBusy(form, isBusy) {
  form.toggleAttribute("data-busy", isBusy);
  for (const field of form.elements) field.toggleAttribute("readonly", isBusy);
}

/** Returns what went wrong, if anything did. @param {HTMLFormElement} form @param {HTMLElement | null} button */
async function send(form, button) {
  const leaves = "leaves" in form.dataset;
  const request = { method: "POST", body: bodyOf(form, button), signal: AbortSignal.timeout(PATIENCE_MILLIS) };
  const response = await fetch(form.action, { ...request, redirect: leaves ? "manual" : "follow" });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status === 401) return problemOf("Your login has ended. Log in again in another tab, and then send this again.");
  if (!response.redirected && response.type !== "opaqueredirect") return fresh.querySelector(".problem") ?? problemOf(`The server answered ${response.status}. It is safe to try again.`);

  form.querySelector(".problem")?.remove();
  form.reset();
  const words = `${button?.textContent ?? "Sent"}: done`;
  if (leaves) {
    sessionStorage.setItem(CONFIRMATION, words);
    // It stays busy, so that it can't be sent again while the next page loads.
    location.assign(form.action);
    return null;
  }
  setBusy(form, false);
  form.closest("details")?.removeAttribute("open");
  document.dispatchEvent(new CustomEvent("board:acted", { detail: fresh }));
  confirmDone(words);
  return null;
}

document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  if ("busy" in form.dataset) return;
  setBusy(form, true);
  const problem = await send(form, event.submitter).catch(() => problemOf("The server didn't answer. It is safe to try again."));
  if (!problem) return;
  // An earlier conflict's hidden fields still say what has been seen.
  form.append(...form.querySelectorAll(".problem input"));
  form.querySelector(".problem")?.remove();
  form.append(problem);
  setBusy(form, false);
});

document.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  // Enter in a one-line field would send a form that is half filled in. A held key would press a button again.
  const isStray = event.repeat ? target.matches("button") : target.matches("input") && Reflect.get(target, "form")?.querySelector("[name=command]");
  if (event.key === "Enter" && isStray) event.preventDefault();
});

confirmDone(sessionStorage.getItem(CONFIRMATION));
sessionStorage.removeItem(CONFIRMATION);
