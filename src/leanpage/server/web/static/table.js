// The table of all files. It draws the first rows of its order, and redraws only those that change.

import { byId, element, fill, isolated, offer } from "./dom.js";
import { attempt, errorTitle } from "./errors.js";
import { statusOf } from "./status.js";
import { amount, number, percent, tokensOf, word } from "./words.js";

const STATES = ["failed", "review", "reading", "waiting", "pricing", "uploading", "ready", "cancelled", "done"];
const ROWS_A_STEP = 100;
const AMOUNT = /^-?\d+(\.\d+)?$/;
const { compare } = new Intl.Collator(undefined, { numeric: true });
const costOf = ({ usage }) => (usage ? usage.cost || tokensOf(usage) : null);
const KEYS = {
  name: (file) => file.name,
  state: (file) => STATES.indexOf(file.state),
  pages: (file) => file.page_count,
  quality: (file) => file.quality,
  cost: costOf,
};

export class Table {
  /** The files that pass the filters, in the table's order. */
  listed = [];
  #batch;
  #order = { column: null, sign: 1 };
  #most = ROWS_A_STEP;
  #rows = new Map(); // by the file's id: its element, and what that shows
  #head;

  constructor(batch) {
    this.#batch = batch;
    byId("filters").onsubmit = (event) => event.preventDefault();
    byId("filters").oninput = () => this.#showFirst(ROWS_A_STEP);
    byId("more").onclick = () => this.#showFirst(this.#most + 4 * ROWS_A_STEP);
  }

  /** After this one, and round again. */
  nextToReview(id) {
    const start = this.listed.findIndex((file) => file.id === id) + 1;
    const others = [...this.listed.slice(start), ...this.listed.slice(0, start)];
    return others.find((file) => file.state === "review" && file.id !== id);
  }

  focusOn(id) {
    this.#showFirst(Math.max(this.#most, this.listed.findIndex((file) => file.id === id) + 1));
    this.#rows.get(id)?.node.querySelector("a")?.focus();
  }

  drawWords() {
    this.#rows.clear();
    this.#head = null;
    this.draw();
  }

  draw() {
    const { files } = this.#batch;
    const fields = [...new Set(files.flatMap((file) => Object.keys(file.cells)))];
    const count = (state) => files.filter((file) => file.state === state).length;
    const present = STATES.filter((state) => count(state) || state === byId("state-filter").value);
    offer(byId("state-filter"), [["", word("allStates")], ...present.map((state) => [state, word(`state.${state}`)])]);
    this.listed = this.#sorted(files.filter(isWanted()));
    this.#drawHead(fields);
    this.#drawRows(this.listed.slice(0, this.#most), fields);
    byId("more").hidden = this.listed.length <= this.#most;
    byId("more").textContent = word("moreRows", { shown: this.#most, count: this.listed.length });
  }

  #showFirst(count) {
    this.#most = count;
    this.draw();
  }

  /** What is unknown comes last, in either direction. */
  #sorted(files) {
    const { column, sign } = this.#order;
    const ofField = (file) => file.cells[column.slice("field:".length)]?.[0] || null;
    const keyOf = column?.startsWith("field:") ? ofField : (KEYS[column] ?? (() => null));
    return files.sort((...pair) => {
      const [one, other] = pair.map((file) => keyOf(file) ?? null);
      if (one === null || other === null) return (one === null) - (other === null);
      return sign * (AMOUNT.test(one) && AMOUNT.test(other) ? one - other : compare(one, other));
    });
  }

  #drawHead(fields) {
    const columns = [
      ...Object.keys(KEYS).map((name) => [name, word(`column.${name}`)]),
      ...fields.map((name) => [`field:${name}`, name]),
    ];
    if (this.#head !== (this.#head = JSON.stringify(columns))) {
      const sort = (column) => {
        this.#order = { column, sign: this.#order.column === column ? -this.#order.sign : 1 };
        this.draw();
      };
      const cell = ([column, text]) =>
        element(
          "th",
          { scope: "col", "data-column": column },
          element("button", { click: () => sort(column) }, isolated(text)),
        );
      fill(byId("files").tHead, element("tr", {}, columns.map(cell)));
    }
    for (const cell of byId("files").tHead.rows[0].cells) {
      const direction = this.#order.sign > 0 ? "ascending" : "descending";
      cell.ariaSort = cell.dataset.column === this.#order.column ? direction : null;
    }
  }

  /** A row's link is kept, and with it the focus. */
  #drawRows(files, fields) {
    const [body, earlier] = [byId("files").tBodies[0], this.#rows];
    this.#rows = new Map();
    for (const file of files) {
      const known = earlier.get(file.id);
      const row = known && known.isLocal === file.isLocal ? known : { node: this.#newRow(file), isLocal: file.isLocal };
      if (row.shown !== (row.shown = JSON.stringify([file, fields]))) {
        while (row.node.cells.length > 1) row.node.deleteCell(-1);
        row.node.append(...this.#cellsOf(file, fields));
        row.node.dataset.state = file.state;
      }
      this.#rows.set(file.id, row);
    }
    const nodes = [...this.#rows.values()].map((row) => row.node);
    const kept = new Set(nodes);
    for (const node of [...body.rows]) if (!kept.has(node)) node.remove();
    nodes.forEach((node, place) => body.rows[place] === node || body.insertBefore(node, body.rows[place]));
  }

  #newRow({ id, name, isLocal }) {
    const link = isLocal ? isolated(name) : element("a", { href: `#file/${id}` }, isolated(name));
    return element("tr", {}, element("th", { scope: "row", title: name }, link));
  }

  #cellsOf(file, fields) {
    const { error, isLocal, page_count: pages, quality, to_review: doubts } = file;
    const dismiss = () => attempt(() => this.#batch.remove(file));
    const state = [
      statusOf(file),
      error && `: ${errorTitle(error)}`,
      file.state === "review" && ` (${number(doubts)})`,
      error && isLocal && element("button", { class: "quiet", click: dismiss }, word("dismiss")),
    ];
    const figure = (text) => element("td", { class: "figure" }, text);
    const field = ([text, isDoubted] = [""]) => {
      const classes = [AMOUNT.test(text) && "figure", isDoubted && "doubted"].filter(Boolean).join(" ");
      const mark = isDoubted && element("span", { class: "unseen" }, word("state.review"));
      return element("td", { class: classes, title: text }, isolated(text), mark);
    };
    return [
      element("td", { class: "state" }, state),
      figure([pages && number(pages), file.pages && ` (${file.pages})`]),
      figure(quality != null && percent(quality)),
      figure(
        costOf(file)
          ? amount(file.usage)
          : file.needs_run && file.estimate?.calls && word("about", { amount: amount(file.estimate.usage) }),
      ),
      ...fields.map((name) => field(file.cells[name])),
    ];
  }
}

function isWanted() {
  const [state, words] = [byId("state-filter").value, byId("search").value.toLowerCase().split(/\s+/).filter(Boolean)];
  const textOf = (file) => [file.name, ...Object.values(file.cells).map(([text]) => text)].join(" ").toLowerCase();
  return (file) => (!state || file.state === state) && words.every((one) => textOf(file).includes(one));
}
