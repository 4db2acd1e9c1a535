// Asks for the API key when the server wants one, and keeps it until the tab closes.

import { byId } from "./dom.js";
import { forThisTab } from "./storage.js";
import { word } from "./words.js";

let key = forThisTab.get("key");
let asking = null;
let hasWorked = false;

/** From now on the page may show what belongs to this key. */
export const keyWorked = () => (hasWorked = true);

/** A header holds bytes, and the server compares those of UTF-8. */
export const authorization = () => key && `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;

/** Requests that were refused together wait for the same answer. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-error").textContent = key ? word("keyWrong") : "";
    dialog.onclose = () => asking && !dialog.open && dialog.showModal(); // nothing works without it
    byId("key-form").onsubmit = (event) => {
      event.preventDefault();
      key = byId("key").value.trim();
      forThisTab.set("key", key);
      if (hasWorked) return location.reload(); // so that nothing of the first key is left
      asking = null;
      event.target.reset();
      dialog.close();
      return resolve();
    };
    document.querySelector("main").hidden = hasWorked;
    dialog.showModal();
  });
  return asking;
}

export function forgetKey() {
  forThisTab.remove("key");
  location.reload();
}
