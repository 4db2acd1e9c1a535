// The files that were dropped, the options for them, and which one is shown.

import { announce, byId, dotted, element, isolated, keepingFocus } from "./dom.js";
import { Paper } from "./paper.js";
import { priceOf, standingOf, toneOf } from "./standing.js";
import { word } from "./words.js";

const MEGABYTE = 1e6;

export class Shelf {
  shown = null;
  #rows = new Map(); // Paper to its button
  #onShow;

  /** `onShow` is called whenever the paper that is shown changes in any way. */
  constructor(info, onShow) {
    this.info = info;
    this.#onShow = onShow;
    byId("options").elements.mode.value = info.mode;
    byId("options").onchange = () => this.#priceAgain();
    byId("options").onsubmit = (event) => event.preventDefault();
    byId("choose").onclick = () => byId("picker").click();
    byId("picker").onchange = ({ target }) => {
      this.#take([...target.files]);
      target.value = "";
    };
    byId("convert-all").onclick = () => this.#priced().forEach((paper) => paper.convert());
    this.#acceptDrops();
  }

  get papers() {
    return [...this.#rows.keys()];
  }

  options() {
    const given = [...new FormData(byId("options"))].map(([name, value]) => [name, value.trim()]);
    return Object.fromEntries(given.filter(([, value]) => value));
  }

  async restore() {
    for await (const paper of Paper.remembered(this)) {
      this.#add(paper);
      if (!this.shown) this.#show(paper);
    }
  }

  async remove(paper) {
    await paper.discard();
    const place = this.papers.indexOf(paper);
    if (place < 0) return;
    this.#rows.get(paper).parentNode.remove();
    this.#rows.delete(paper);
    this.#show(this.papers[place] ?? this.papers.at(-1) ?? null);
    (this.#rows.get(this.shown) ?? byId("choose")).focus();
    announce(word("removed", { name: paper.name }));
  }

  changed(paper) {
    const row = this.#rows.get(paper);
    if (!row) return;
    const news = dotted(standingOf(paper), paper.error?.message);
    if (row.dataset.tone !== toneOf(paper)) announce(`${paper.name}: ${news}`);
    this.#drawRow(paper);
    this.#drawTotal();
    if (paper === this.shown) this.#onShow();
  }

  draw() {
    const limits = { size: this.info.max_upload_bytes / MEGABYTE, hours: this.info.keep_hours };
    byId("limits").textContent = word("limits", limits);
    byId("mode-hint").textContent = word(`mode.${this.options().mode}.hint`);
    this.papers.forEach((paper) => this.#drawRow(paper));
    this.#drawTotal();
  }

  #acceptDrops() {
    const hasFiles = (event) => event.dataTransfer.types.includes("Files");
    const mark = (isOver) => document.body.classList.toggle("dragging", isOver);
    document.ondragleave = () => mark(false);
    document.ondragover = (event) => {
      if (hasFiles(event)) event.preventDefault();
      mark(hasFiles(event));
    };
    document.ondrop = (event) => {
      mark(false);
      if (!hasFiles(event)) return;
      event.preventDefault();
      this.#take([...event.dataTransfer.files]);
    };
  }

  #take(files) {
    if (!files.length) return;
    location.hash = "documents";
    const papers = files.map((file) => new Paper(file.name, this));
    papers.forEach((paper) => this.#add(paper));
    this.#show(papers[0]);
    papers.forEach((paper, place) => paper.upload(files[place]));
  }

  #add(paper) {
    const name = element("strong", {}, isolated(paper.name));
    const row = element("button", { title: paper.name, click: () => this.#show(paper) }, name, element("span"));
    this.#rows.set(paper, row);
    byId("papers").append(element("li", {}, row));
  }

  #show(paper) {
    this.shown = paper;
    this.draw();
    this.#onShow();
  }

  #priced() {
    return this.papers.filter((paper) => paper.state === "priced");
  }

  #priceAgain() {
    for (const paper of this.papers) if (paper.needsNewPrice) paper.price();
    this.draw();
  }

  #drawRow(paper) {
    const row = this.#rows.get(paper);
    row.dataset.tone = toneOf(paper);
    row.ariaCurrent = String(paper === this.shown);
    row.lastChild.textContent = standingOf(paper);
  }

  #drawTotal() {
    const priced = this.#priced();
    keepingFocus(byId("paper-name"), () => (byId("convert-all").hidden = priced.length < 2));
    byId("convert-all").textContent = dotted(word("convertAll", { count: priced.length }), priceOf(priced));
  }
}
