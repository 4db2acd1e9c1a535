// Builds elements. A string only ever becomes a text node or an attribute's value.

import { hasWord, word } from "./words.js";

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
  const lines = details.flat().map((detail) => detail && element("p", {}, detail));
  return element("div", { class: `notice ${tone}` }, title && element("strong", {}, title), lines);
}

/** The heading is in the page's language. The server's own words, which name the cause, are English. */
export function errorNotice(error) {
  const title = word(hasWord(`error.${error.code}`) ? `error.${error.code}` : "error.other");
  return notice("bad", title, error.message);
}

export function tile(label, value, detail) {
  const more = detail && element("dd", { class: "hint" }, detail);
  return element("div", {}, element("dt", {}, label), element("dd", {}, value), more);
}

export function announce(text) {
  byId("announcer").textContent = text;
}

/** For an error that belongs to no file. */
export function complain(error) {
  if (error.name !== "AbortError") tell(errorNotice(error));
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
