// One file: its state, what went wrong, its tabs and its downloads.

import { get, getText, send } from "./api.js";
import { isBusy } from "./batch.js";
import { announce, byId, confirmRemoval, dotted, element, fill, keepingFocus, notice, offer } from "./dom.js";
import { attempt, complain, errorNotice, serverWords } from "./errors.js";
import { FORMATS, formatName, save } from "./formats.js";
import { Reading } from "./reading.js";
import { Review, doubtOf } from "./review.js";
import { priceOf, spentOn, statusOf } from "./status.js";
import { Tabs } from "./tabs.js";
import { word } from "./words.js";

const MOST_REMARKS = 8;

export class FileView {
  id = null;
  #batch;
  #table;
  #details = null; // with the values; the batch's row says when they are out of date
  #row = null;
  #markdownJob = null;
  #isLocked = false;
  #tabs = new Tabs(byId("tabs"), () => this.#drawTab());
  #reading = new Reading();
  #review = new Review(
    (id, correction) => this.#correct(id, correction),
    () => this.#goOn(),
  );

  constructor(batch, table) {
    [this.#batch, this.#table] = [batch, table];
    let saving = Promise.resolve();
    byId("file-pages").onchange = ({ target }) => {
      saving = this.#change({ pages: target.value.trim() });
      attempt(() => saving);
    };
    byId("run-file").onclick = () => attempt(() => saving.then(() => batch.run([this.id])));
    byId("cancel-all").onclick = (event) => event.detail > 1 || attempt(() => batch.cancel());
    byId("remove").onclick = () => attempt(() => this.#remove());
    byId("unlock").onsubmit = (event) => {
      event.preventDefault();
      const password = byId("password").value;
      event.target.reset();
      attempt(() => this.#change({ password }).then(() => this.#redraw()));
    };
    byId("file-view").addEventListener("locked", () => (byId("unlock").hidden = !(this.#isLocked = true)));
    byId("downloads").onsubmit = (event) => {
      event.preventDefault();
      attempt(() => this.#download(byId("format").value));
    };
    byId("copy").onclick = () => attempt(copyMarkdown);
  }

  get #path() {
    return `${this.#batch.path}/files/${this.id}`;
  }

  show(id) {
    if (id === this.id) return;
    [this.id, this.#details, this.#row] = [id, null, null];
    this.#redraw();
  }

  drawWords() {
    this.#redraw();
  }

  /** Fetches the details if the file's row has changed. */
  draw() {
    const row = this.id && this.#batch.files.find((file) => file.id === this.id);
    if (this.id && !row) location.replace("#documents");
    if (!row || this.#row === (this.#row = JSON.stringify(row))) return;
    get(this.#path).then((details) => this.#take(details), complain);
  }

  #redraw() {
    [this.#row, this.#markdownJob, this.#isLocked] = [null, null, false];
    this.#reading.show(null);
    this.#review.show(null);
    byId("file-view").classList.toggle("loading", !this.#details);
    this.draw();
  }

  #take(details) {
    if (details.id !== this.id) return;
    const before = this.#details;
    this.#details = details;
    byId("file-view").classList.remove("loading");
    keepingFocus(byId("file-name"), () => this.#drawHead(details));
    const hasFields = Boolean(details.extraction_job);
    byId("fields-tab").hidden = !hasFields;
    byId("markdown-tab").hidden = byId("downloads").hidden = !details.document_job;
    if (!before || hasFields !== Boolean(before.extraction_job))
      this.#tabs.choose(byId(hasFields ? "fields-tab" : "reading-tab"));
    else this.#drawTab();
    if (!before) byId("file-pages").value = details.pages ?? "";
    if (!before && !this.#review.focusDoubt()) (byId("accept-remarks") ?? byId("file-name")).focus();
  }

  #drawHead(file) {
    const { listed } = this.#table;
    const place = listed.findIndex(({ id }) => id === file.id);
    for (const [name, other] of [
      ["previous-file", listed[place - 1]],
      ["next-file", listed[place + 1]],
    ]) {
      byId(name).hidden = !other || other.isLocal;
      byId(name).href = `#file/${other?.id}`;
    }
    byId("file-name").textContent = file.name;
    const pages = file.page_count && word("pages", { count: file.page_count });
    byId("file-state").textContent = dotted(statusOf(file), file.state !== "reading" && pages, spentOn(file.usage));
    const price = priceOf([file], this.#batch.view.may_pay);
    byId("run-file").textContent = dotted(word(file.has_result ? "readAgain" : "read"), price);
    byId("run-file").hidden = byId("file-pages").disabled = ["waiting", "reading"].includes(file.state);
    byId("cancel-all").hidden = !isBusy(file);
    byId("unlock").hidden = !this.#isLocked && file.error?.code !== "password";
    const notes = file.notes.length && notice("plain", null, serverWords(file.notes.join("; ")));
    fill(byId("file-notices"), file.error && errorNotice(file.error), notes);
    this.#drawRemarks(file.remarks);
    const formats = FORMATS.map((format) => [format, formatName(format)]);
    offer(byId("format"), file.extraction_job ? [["fields", word("format.fields")], ...formats] : formats);
  }

  #drawRemarks(remarks) {
    const click = () => attempt(() => this.#correct(this.id, { action: "accept_remarks" }).then(() => this.#goOn()));
    const accept = element("button", { id: "accept-remarks", click }, word("acceptRemarks"));
    const more = remarks.length > MOST_REMARKS && word("andMore", { count: remarks.length - MOST_REMARKS });
    const hadFocus = document.activeElement.id === accept.id;
    const title = word("toReview", { count: remarks.length });
    fill(
      byId("remarks"),
      remarks.length && notice("warn", title, remarks.slice(0, MOST_REMARKS).map(doubtOf), more, accept),
    );
    if (hadFocus) accept.focus();
  }

  /** Only the tab in view fetches anything. */
  #drawTab() {
    const file = this.#details;
    if (!byId("fields").hidden) this.#review.show(file);
    if (!byId("reading").hidden) this.#reading.show(file);
    if (byId("markdown").hidden || this.#markdownJob === (this.#markdownJob = file.document_job)) return;
    fill(byId("copied"));
    fill(byId("markdown-text"));
    const show = (text) => this.#markdownJob === file.document_job && fill(byId("markdown-text"), text);
    getText(`/v1/jobs/${file.document_job}/result?to=md`).then(show, complain);
  }

  async #change(change) {
    this.#take(await send("PATCH", this.#path, change));
    await this.#batch.refresh();
  }

  async #correct(id, correction) {
    this.#take(await send("POST", `${this.#batch.path}/files/${id}/corrections`, correction));
    this.#batch.refresh();
  }

  /** When no value is left to review: to the remarks, or else to the next file. */
  #goOn() {
    if (this.#review.focusDoubt()) return;
    if (byId("accept-remarks")) return byId("accept-remarks").focus();
    const next = this.#table.nextToReview(this.id);
    if (!next) announce(word("allReviewed"));
    location.hash = next ? `file/${next.id}` : "documents";
  }

  async #remove() {
    const file = this.#details;
    if (!(await confirmRemoval(word("removeAsk", { name: file.name })))) return;
    await this.#batch.remove(file);
    announce(word("removed", { name: file.name }));
  }

  /** A result of several files comes as a zip. */
  async #download(format) {
    if (format === "fields") return save(`${this.#path}/fields`);
    const result = `/v1/jobs/${this.#details.document_job}/result?to=${format}`;
    const isSeveral = format === "csv" || (format === "md" && (await getText(result)).includes("<!-- figure"));
    return save(isSeveral ? `${this.#batch.path}/zip?to=${format}&file_id=${this.id}` : result);
  }
}

/** A page that is not served over HTTPS has no clipboard, so the text is selected for the person to copy. */
async function copyMarkdown() {
  const text = byId("markdown-text");
  try {
    await navigator.clipboard.writeText(text.textContent);
    byId("copied").textContent = word("copied");
  } catch {
    getSelection().selectAllChildren(text);
    byId("copied").textContent = word("copyByHand");
  }
}
