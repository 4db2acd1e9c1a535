// A file's values, to be accepted or corrected. Enter takes one, and goes to the next that is in doubt.

import { byId, element, fill, isolated } from "./dom.js";
import { attempt, complain, errorNotice, serverWords } from "./errors.js";
import { EvidenceView } from "./evidence.js";
import { isEnglish, named, percent, word } from "./words.js";

export class Review {
  #correct;
  #goOn;
  #fileId = null;
  #values = new Map(); // by pointer, as are the inputs
  #inputs = new Map();
  #refusals = new Map(); // of what is typed in an input
  #shape = null; // what the inputs were made for
  #current = null;
  #saving = Promise.resolve();
  #evidence = new EvidenceView((picked, adds) => this.#pick(picked, adds));

  /** `correct` sends a file's correction, after which `show` is called. `goOn` is called when no doubt is left ahead. */
  constructor(correct, goOn) {
    [this.#correct, this.#goOn] = [correct, goOn];
  }

  show(file) {
    this.#fileId = file?.id;
    this.#values = new Map(file?.values.map((value) => [value.pointer, value]));
    const shape =
      file && JSON.stringify([file.extraction_job, file.values.map((one) => [one.pointer, one.is_removed])]);
    this.#evidence.useJob(file?.extraction_job);
    if (this.#shape !== (this.#shape = shape)) this.#build(file);
    for (const [pointer, input] of this.#inputs) drawInput(input, this.#values.get(pointer));
    this.#showEvidence();
  }

  /** The next one in doubt, after this value and round again. False if there is none. */
  focusDoubt(after = null, step = 1) {
    const pointers = step > 0 ? [...this.#inputs.keys()] : [...this.#inputs.keys()].reverse();
    const start = pointers.indexOf(after) + 1;
    const isOpen = (one) => this.#values.get(one).doubts.length || this.#refusals.has(one);
    const next = [...pointers.slice(start), ...pointers.slice(0, start)].find(isOpen);
    this.#inputs.get(next)?.focus();
    this.#inputs.get(next)?.select();
    return next !== undefined;
  }

  #build(file) {
    const focused = byId("values").contains(document.activeElement) && this.#current;
    for (const error of this.#refusals.values()) complain(error); // what was typed is about to go
    this.#refusals.clear();
    this.#inputs.clear();
    const single = (value) => {
      const name = value.name.split(/(?<=[._])/).map((piece) => [piece, element("wbr")]);
      return element(
        "label",
        { class: "field" },
        element("span", {}, isolated(name)),
        this.#input(value),
        element("span"),
      );
    };
    const singles = file?.values.filter((value) => !value.item) ?? [];
    fill(
      byId("values"),
      singles.map(single),
      file?.arrays.map((array) => this.#table(array, file.values)),
    );
    if (!this.#inputs.has(this.#current) || !file) this.#current = file?.values.find((one) => one.evidence)?.pointer;
    if (focused) this.#inputs.get(this.#current)?.focus();
  }

  #table({ pointer, name, columns }, values) {
    const items = Map.groupBy(
      values.filter((value) => value.item?.replace(/\/\d+$/, "") === pointer),
      (value) => value.item,
    );
    const button = (text, correction, then) =>
      element("button", { class: "quiet", click: () => attempt(() => this.#send(correction).then(then)) }, text);
    const row = ([item, cells], place) => {
      const isRemoved = cells[0].is_removed;
      const action = { action: isRemoved ? "undo" : "remove_item", pointer: item };
      const toggle = button(word(isRemoved ? "undo" : "remove"), action, () =>
        byId("values")
          .querySelector(`[data-item="${CSS.escape(item)}"] button`)
          .focus(),
      );
      const shown = cells.map((value) =>
        element("td", {}, isRemoved ? element("s", {}, value.text) : this.#input(value)),
      );
      return element(
        "tr",
        { "data-item": item },
        element("th", { scope: "row" }, String(place + 1)),
        shown,
        element("td", {}, toggle),
      );
    };
    const head = element(
      "tr",
      {},
      element("td"),
      columns.map((column) => element("th", { scope: "col" }, isolated(column))),
      element("td"),
    );
    const table = element("table", {}, element("caption", {}, isolated(name)), items.size && head, [...items].map(row));
    const focusNew = () =>
      [...this.#inputs].find(([at]) => `${at}/`.startsWith(`${pointer}/${items.size}/`))?.[1].focus();
    return element(
      "div",
      { class: "items" },
      element("div", { class: "scroller" }, table),
      button(word("addItem"), { action: "add_item", pointer }, focusNew),
    );
  }

  #input({ pointer, name, type, choices }) {
    const offered = type === "boolean" ? ["true", "false"] : choices;
    const input = element("input", {
      "aria-label": name,
      dir: "auto",
      autocomplete: "off",
      spellcheck: "false",
      "data-type": type,
    });
    input.placeholder = type === "date" ? "YYYY-MM-DD" : offered.join(" / ");
    input.onfocus = () => {
      this.#current = pointer;
      this.#showEvidence();
    };
    input.onblur = () => isEdited(input) && attempt(() => this.#set(pointer));
    input.onkeydown = (event) => this.#onKey(event, pointer);
    this.#inputs.set(pointer, input);
    return input;
  }

  #onKey(event, pointer) {
    const step = event.altKey && { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return; // Enter then picks a word of the input method
    if (step) this.focusDoubt(pointer, step);
    else if (event.key === "Escape") attempt(() => this.#dropTyping(pointer));
    else if (event.key !== "Enter") return;
    else if (!event.repeat) attempt(() => this.#accept(pointer));
    event.preventDefault();
  }

  #dropTyping(pointer) {
    const input = this.#inputs.get(pointer);
    [input.value, input.ariaInvalid] = [input.dataset.saved, null];
    this.#refusals.delete(pointer);
    this.#showEvidence();
  }

  /** After a value that was in no doubt, the focus stays, so that a spot check does not lead out of the file. */
  async #accept(pointer) {
    const [fileId, wasDoubted] = [this.#fileId, this.#values.get(pointer).doubts.length > 0];
    await this.#set(pointer);
    if (fileId === this.#fileId && !this.focusDoubt(pointer) && wasDoubted) this.#goOn();
  }

  async #set(pointer, where = {}) {
    const input = this.#inputs.get(pointer);
    const [saved, text] = [input.dataset.saved, input.value];
    input.dataset.saved = text;
    this.#refusals.delete(pointer);
    try {
      await this.#send({ pointer, text, ...where });
    } catch (error) {
      [input.dataset.saved, input.ariaInvalid] = [saved, "true"];
      if (this.#inputs.get(pointer) === input) this.#refusals.set(pointer, error);
      throw error;
    }
  }

  /** One at a time, so that answers come in their order. By its turn, another file may be in view. */
  #send(correction) {
    const fileId = this.#fileId;
    const sent = this.#saving.then(() => this.#correct(fileId, correction));
    this.#saving = sent.catch(() => {});
    return sent;
  }

  #pick({ text, page, box }, adds) {
    const input = this.#inputs.get(this.#current);
    if (!input) return;
    input.value = adds ? `${input.value} ${text}`.trim() : text;
    attempt(() => this.#set(this.#current, { page, box }));
    input.focus({ preventScroll: true });
  }

  async #undo(pointer) {
    this.#dropTyping(pointer);
    await this.#send({ action: "undo", pointer });
    this.#inputs.get(pointer)?.focus();
  }

  #showEvidence() {
    const value = this.#values.get(this.#current);
    const click = () => attempt(() => this.#undo(value.pointer));
    const mousedown = (event) => event.preventDefault(); // leaving the input would save what is typed there
    const first =
      value?.is_changed &&
      element("div", {}, word("firstRead"), " ", element("q", {}, isolated(String(value.first ?? word("absent")))));
    const back = value?.is_checked && element("button", { class: "quiet", click, mousedown }, word("undo"));
    const refusal = this.#refusals.has(this.#current) && errorNotice(this.#refusals.get(this.#current));
    this.#evidence.show(value, [
      refusal,
      value?.doubts.map((doubt) => element("div", { class: "doubt" }, doubtOf(doubt))),
      first,
      back,
    ]);
  }
}

const isEdited = (input) => input.value !== input.dataset.saved;

/** What a person is typing is left alone. */
function drawInput(input, value) {
  if (input.dataset.saved === undefined || !isEdited(input)) {
    input.value = value.text;
    input.ariaInvalid = null;
  }
  input.dataset.saved = value.text;
  input.dataset.status = value.doubts.length ? "doubted" : value.is_checked ? "checked" : "";
  input.setAttribute("aria-description", value.doubts.map(({ kind }) => named("doubt", kind)).join(" "));
  input.size = Math.min(Math.max(value.text.length, 5), 30);
  const sureness = value.is_checked ? "✓" : value.evidence ? percent(value.evidence.confidence) : "";
  if (input.nextSibling) input.nextSibling.textContent = sureness;
}

/** The server's line adds nothing to the two plainest kinds. */
export function doubtOf({ kind, message }) {
  const isPlain = /: is (unsure|missing)$/.test(message);
  return element("div", {}, named("doubt", kind), isEnglish() && " ", !isPlain && serverWords(message));
}
