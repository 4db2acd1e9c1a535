// The settings for all files, and the lists of fields that are saved in this browser.

import { byId, fill, offer } from "./dom.js";
import { errorNotice } from "./errors.js";
import { persistent } from "./storage.js";
import { named, word } from "./words.js";

const PLAIN = ["mode", "lang", "encoding", "budget", "budget_tokens"];
const WANTED = ["schema", "fields"];
const [OWN, SAVED] = ["own", "saved:"];

export class Options {
  #batch;
  #info;
  #saving = Promise.resolve(true);
  #error = null;
  #isEdited = false;
  #underWay = 0; // changes that the server has not yet answered
  #agreed; // what the form said when it last matched the server

  constructor(batch, info) {
    [this.#batch, this.#info] = [batch, info];
    this.#fill();
    byId("options").onsubmit = (event) => event.preventDefault();
    byId("options").oninput = ({ target }) => void (this.#isEdited ||= target.id !== "schema-name");
    byId("options").onchange = ({ target }) => {
      if (target.id === "wanted") this.#choose(target.value);
      if (target.id !== "schema-name") this.#save();
    };
    byId("save-schema").onclick = () => this.#keepSchema(byId("field-list").value.trim());
    byId("forget-schema").onclick = () => this.#keepSchema("");
  }

  /** Resolves to whether the server has the settings that are shown. */
  saved() {
    if (this.#isEdited) this.#save(); // files may be dropped while the cursor is still in a box
    return this.#saving;
  }

  /** Follows what another tab has changed. */
  draw() {
    if (!this.#isEdited && !this.#underWay && !this.#error && differing(this.#agreed, this.#stored()).length)
      this.#fill();
  }

  drawWords() {
    this.#drawChoices(byId("wanted").value);
  }

  #stored() {
    const { settings } = this.#batch.view;
    return { ...settings, mode: settings.mode ?? this.#info.mode };
  }

  #fill() {
    const settings = (this.#agreed = this.#stored());
    for (const name of PLAIN) byId("options").elements[name].value = settings[name] ?? "";
    const isPreset = typeof settings.schema === "string";
    const text = settings.fields ?? (settings.schema && !isPreset ? JSON.stringify(settings.schema, null, 1) : "");
    const saved = [...this.#schemas()].find(([, one]) => JSON.stringify(parsed(one)) === JSON.stringify(parsed(text)));
    byId("field-list").value = saved?.[1] ?? text;
    byId("schema-name").value = saved?.[0] ?? "";
    this.#drawChoices(isPreset ? settings.schema : saved ? SAVED + saved[0] : text && OWN);
  }

  #schemas() {
    return new Map(persistent.get(this.#batch.memory("schemas")) ?? []);
  }

  #choose(choice) {
    const name = choice.startsWith(SAVED) ? choice.slice(SAVED.length) : "";
    byId("schema-name").value = name;
    if (name) byId("field-list").value = this.#schemas().get(name) ?? "";
  }

  /** Empty text forgets it. */
  #keepSchema(text) {
    const [name, schemas] = [byId("schema-name").value.trim(), this.#schemas()];
    if (!name) return byId("schema-name").focus();
    if (text) schemas.set(name, text);
    else schemas.delete(name);
    persistent.set(this.#batch.memory("schemas"), [...schemas]);
    return this.#drawChoices(text ? SAVED + name : OWN);
  }

  #settings() {
    const given = PLAIN.map((name) => [name, byId("options").elements[name].value.trim() || null]);
    const [choice, text] = [byId("wanted").value, byId("field-list").value.trim()];
    const isTyped = choice === OWN || choice.startsWith(SAVED);
    const wanted = isTyped ? parsed(text) : choice && { schema: choice };
    if (wanted.fault) throw { code: "invalid_value", message: `JSON Schema: ${wanted.fault}` };
    return { ...Object.fromEntries(given), schema: null, fields: null, ...wanted };
  }

  #save() {
    this.#isEdited = false;
    this.#underWay += 1;
    this.#saving = this.#saving
      .then(() => this.#sendChanges())
      .then(
        () => null,
        (error) => error,
      )
      .then((error) => {
        [this.#error, this.#underWay] = [error, this.#underWay - 1];
        this.draw();
        this.#drawHints();
        return !error;
      });
    this.#drawHints();
  }

  /** Only what was changed here, so that a budget that another tab has set stays. */
  async #sendChanges() {
    const settings = this.#settings();
    const changed = differing(settings, this.#agreed).flatMap((name) => (PLAIN.includes(name) ? name : WANTED));
    await this.#batch.refresh();
    const changes = Object.fromEntries(changed.map((name) => [name, settings[name]]));
    await this.#batch.configure({ ...this.#batch.view.settings, ...changes });
    this.#agreed = settings;
  }

  #drawChoices(chosen) {
    offer(byId("wanted"), [
      ["", word("wanted.text")],
      ...this.#info.presets.map((name) => [name, named("preset", name)]),
      ...[...this.#schemas().keys()].map((name) => [SAVED + name, name]),
      [OWN, word("preset.own")],
    ]);
    byId("wanted").value = chosen;
    this.#drawHints();
  }

  #drawHints() {
    const choice = byId("wanted").value;
    byId("typed").hidden = choice !== OWN && !choice.startsWith(SAVED);
    byId("forget-schema").hidden = !choice.startsWith(SAVED);
    byId("mode-hint").textContent = word(`mode.${byId("options").elements.mode.value}.${choice ? "fields" : "hint"}`);
    fill(byId("option-notices"), this.#error && errorNotice(this.#error));
  }
}

const differing = (one, other) =>
  [...PLAIN, ...WANTED].filter((name) => JSON.stringify(one[name]) !== JSON.stringify(other[name]));

function parsed(text) {
  try {
    return text.startsWith("{") ? { schema: JSON.parse(text) } : text && { fields: text };
  } catch (error) {
    return { fault: error.message };
  }
}
