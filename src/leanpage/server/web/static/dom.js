// Builds elements. A string only ever becomes a text node or an attribute's value.

import { word } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

/** Children may be nested in arrays. Empty ones are left out, so that `condition && child` works. */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** A name or value from a file, kept from turning the text around it right to left. */
export const isolated = (text) => element("bdi", {}, text);

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export function notice(tone, title, ...details) {
  const lines = details.flat().map((detail) => detail && element("div", {}, detail));
  return element("div", { class: `notice ${tone}` }, title && element("strong", {}, title), lines);
}

export function tile(label, value, detail) {
  const more = detail && element("dd", { class: "hint" }, detail);
  return element("div", {}, element("dt", {}, label), element("dd", {}, value), more);
}

export function announce(text) {
  byId("announcer").textContent = text;
}

export function tell(message) {
  const dismiss = element("button", { class: "quiet", click: () => fill(byId("trouble")) }, word("dismiss"));
  fill(byId("trouble"), message, dismiss);
}

/** A control that hides itself would send the keyboard back to the top of the page. */
export function keepingFocus(fallback, change) {
  const focused = document.activeElement;
  change();
  if (focused !== document.body && !focused.getClientRects().length) fallback.focus({ preventScroll: true });
}

/** Resolves to whether the person agrees to remove it. */
export function confirmRemoval(question) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** `choices` are pairs of a value and its text. It is left alone if they are the same, since it may be open. */
export function offer(select, choices) {
  const [known, chosen] = [JSON.stringify(choices), select.selectedIndex > 0 && select.value];
  if (select.dataset.choices === known) return;
  select.dataset.choices = known;
  fill(
    select,
    choices.map(([value, text]) => element("option", { value }, text)),
  );
  if (choices.some(([value]) => value === chosen)) select.value = chosen;
}
