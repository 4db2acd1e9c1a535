// An extraction's values. Choosing one shows where it stands on its page, and how it is printed.

import { get } from "./api.js";
import { byId, complain, dotted, element, fill, isolated, notice } from "./dom.js";
import { Sheet } from "./sheet.js";
import { named, percent, word } from "./words.js";

const SURE = 0.8; // as for an extraction's review

export class Values {
  #jobId;
  #rows;
  #chosen = null;
  #sheets = new Map(); // promises, by page number
  #control = new AbortController();

  constructor(jobId, { data, evidence, problems }) {
    this.#jobId = jobId;
    this.#rows = [...leavesOf(data)].map((leaf) => ({
      ...leaf,
      evidence: evidence[leaf.pointer],
      problems: problems.filter((problem) => problem.path === leaf.pointer),
    }));
    this.counts = { count: this.#rows.length, found: this.#rows.filter((row) => row.value !== null).length };
    const items = this.#rows.map((row) => this.#item(row));
    fill(byId("values"), items);
    const first = this.#rows.find((row) => row.evidence?.page && !row.evidence.locator);
    if (first) this.#showPage(first.evidence.page).catch(complain);
  }

  close() {
    this.#control.abort();
    fill(byId("values"));
    fill(byId("evidence-sheet"));
  }

  #item(row) {
    const { name, value, evidence, problems } = row;
    const shown = value === null ? word("absent") : isolated(String(value));
    const breakable = name.split(/(?<=[._])/).map((piece) => [piece, element("wbr")]);
    const parts = [element("span", { class: "name" }, isolated(breakable)), element("span", { class: "value" }, shown)];
    const warnings = problems.map((problem) => notice("warn", null, problem.message));
    if (!evidence) return element("li", {}, element("div", { class: "field absent" }, parts), warnings);
    const sureness = { class: `sureness ${evidence.confidence < SURE ? "low" : ""}` };
    const click = () => this.#choose(row === this.#chosen ? null : row).catch(complain);
    row.button = element("button", { class: "field", "aria-expanded": false, click }, parts);
    row.button.append(element("span", sureness, percent(evidence.confidence)));
    row.panel = element("div", { class: "evidence", role: "status" });
    return element("li", { "data-reader": evidence.reader }, row.button, row.panel, warnings);
  }

  async #choose(chosen) {
    this.#chosen = chosen;
    for (const row of this.#rows.filter((one) => one.button)) {
      row.button.ariaExpanded = String(row === chosen);
      row.box?.classList.toggle("lit", row === chosen);
      fill(row.panel);
    }
    if (!chosen) return;
    const { page, box, text, reader, locator } = chosen.evidence;
    const chip = element("span", { class: "chip", "data-reader": reader }, named("reader", reader));
    const where = page ? word("page", { number: page }) : word("notPrinted");
    const quoted = element("q", {}, isolated(text));
    fill(chosen.panel, element("p", {}, chip, ` · ${dotted(where, locator, word("printedAs"))} `, quoted));
    if (locator) return void fill(byId("evidence-sheet"));
    const sheet = page && (await this.#showPage(page));
    if (!sheet || !box || this.#chosen !== chosen) return;
    chosen.box.classList.add("lit");
    fill(chosen.panel, chosen.panel.firstChild, sheet.closeUp(box, reader));
  }

  async #showPage(number) {
    if (!this.#sheets.has(number)) this.#sheets.set(number, this.#sheetOf(number));
    const sheet = await this.#sheets.get(number).catch((error) => {
      this.#sheets.delete(number);
      throw error;
    });
    const isWanted = (this.#chosen?.evidence.page ?? number) === number && !this.#control.signal.aborted;
    if (isWanted) fill(byId("evidence-sheet"), sheet.node, element("p", { class: "hint" }, word("page", { number })));
    return sheet;
  }

  async #sheetOf(number) {
    const { signal } = this.#control;
    const sheet = new Sheet(await get(`/v1/jobs/${this.#jobId}/pages/${number}`, signal), signal);
    sheet.load(); // for close-ups, wherever the page itself stands
    for (const row of this.#rows.filter(({ evidence }) => evidence?.page === number && evidence.box)) {
      const click = () => {
        row.button.focus();
        this.#choose(row).catch(complain);
      };
      row.box = sheet.addBox(row.evidence.box, row.evidence.reader, { click });
    }
    return sheet;
  }
}

/** Each scalar, with its JSON pointer and a name such as items[1].price, which counts from 1. */
function* leavesOf(value, pointer = "", name = "") {
  if (value === null || typeof value !== "object") return yield { pointer, name, value };
  for (const [key, member] of Object.entries(value)) {
    const inner = Array.isArray(value) ? `${name}[${Number(key) + 1}]` : name ? `${name}.${key}` : key;
    yield* leavesOf(member, `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`, inner);
  }
}
