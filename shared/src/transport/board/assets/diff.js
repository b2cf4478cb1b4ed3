// @ts-check
// A click on a line's number opens a box for a comment on that line.

document.addEventListener("click", (event) => {
  const line = /** @type {Element} */ (event.target);
  const template = line.closest(".file")?.querySelector(".commenting .remark");
  if (!template || !line.matches(".lines > [data-old], .lines > [data-new]")) return;
  if (event.detail > 1 || event.offsetX > parseFloat(getComputedStyle(line).paddingLeft)) return;

  if (!line.nextElementSibling?.querySelector("textarea")) {
    // A line that was removed has no number in the delivered file, so the comment quotes it, at the nearest that has one.
    const lines = [...(line.parentElement?.children ?? [])];
    const position = lines.indexOf(line);
    const numbered = [...lines.slice(position), ...lines.slice(0, position).reverse()].find((other) => other.hasAttribute("data-new"));
    const box = /** @type {Element} */ (template.cloneNode(true));
    const key = `.${document.querySelectorAll(".remark").length}`;
    for (const field of box.querySelectorAll("input, textarea")) field.setAttribute("name", field.getAttribute("name") + key);
    const [number, text] = [/** @type {HTMLInputElement} */ (box.querySelector("[type=number]")), box.querySelector("textarea")];
    number.value = number.defaultValue = numbered?.getAttribute("data-new") ?? "";
    if (text) text.value = "";
    if (!line.hasAttribute("data-new")) box.querySelector("[name^='removed.']")?.setAttribute("value", line.textContent.slice(1));
    line.after(box);
  }
  line.nextElementSibling?.querySelector("textarea")?.focus({ preventScroll: true });
  line.nextElementSibling?.scrollIntoView({ block: "nearest" });
});

// The second half of a double click would take the focus from the box that the first half opened.
document.addEventListener("mousedown", (event) => {
  const box = document.activeElement?.closest(".lines .remark");
  if (event.detail > 1 && box && !box.contains(/** @type {Node} */ (event.target))) event.preventDefault();
});
