// The few helpers that build elements. Text is always added as text, and never parsed as HTML.

/** An element. Attributes that are false or missing are left out, and `onclick` and its like take functions. */
export function h(tag, attributes, ...children) {
  const drawing = tag === "svg" || tag === "path";
  const element = drawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === "" || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function button(label, onclick, attributes) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** Makes the children match `blocks`, a list of [key, draw]. One whose key stays is untouched, and so keeps the focus. */
export function patch(parent, blocks) {
  const keys = blocks.map(([key]) => key);
  for (const child of [...parent.children]) if (!keys.includes(child.dataset.key)) child.remove();
  blocks.forEach(([key, draw], index) => {
    const present = parent.children[index];
    if (present?.dataset.key === key) return;
    const child = [...parent.children].find((each) => each.dataset.key === key) ?? draw();
    child.dataset.key = key;
    parent.insertBefore(child, present ?? null);
  });
}

/** A button that copies a text, and says so. */
export function copyButton(label, text) {
  const element = button(label, async () => {
    await copy(text);
    element.textContent = "Copied";
    element.focus();
    setTimeout(() => fill(element, label), 1500);
  });
  return element;
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that is served over plain HTTP, as on an intranet, has no `navigator.clipboard`.
  const box = document.body.appendChild(h("textarea", { class: "unseen" }, text));
  box.select();
  document.execCommand("copy");
  box.remove();
}

export function save(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
