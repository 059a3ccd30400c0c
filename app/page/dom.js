// Builds elements. Strings only ever become text nodes, so users' text stays text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

let fields = 0;

export function field(name, control, hint) {
  control.id = `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const label = element("label", { htmlFor: control.id }, name);
  return element("div", { className: "field" }, label, control, hint && element("small", { id: `${control.id}-hint` }, hint));
}

export const heading = (text) => element("h1", { tabIndex: -1 }, text);
export const note = (text) => element("p", { className: "soft" }, text);
export const actions = (...buttons) => element("div", { className: "actions" }, ...buttons);
export const button = (text, onclick) => element("button", { type: "button", className: "quiet", onclick }, text);
export const options = (pairs) => pairs.map(([value, text]) => new Option(text, value));

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (text) => new Date(text).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
