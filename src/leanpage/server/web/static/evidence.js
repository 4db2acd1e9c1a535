// The place on its page of the value in hand, close up and in whole. A click on the page picks what is printed there.

import { get } from "./api.js";
import { byId, dotted, element, fill, isolated } from "./dom.js";
import { complain } from "./errors.js";
import { PagePicture } from "./page-picture.js";
import { named, word } from "./words.js";

export class EvidenceView {
  #onPick;
  #jobId = null;
  #control = new AbortController();
  #pages = new Map(); // promises of a PagePicture, or of null for a page that has no picture
  #number = null; // of the page in view
  #value = null;

  /** `onPick` is given the text with its page and box, and whether to add it to what is there. */
  constructor(onPick) {
    this.#onPick = onPick;
  }

  useJob(jobId = null) {
    if (jobId === this.#jobId) return;
    this.#control.abort();
    [this.#jobId, this.#control, this.#number] = [jobId, new AbortController(), null];
    this.#pages.clear();
    fill(byId("evidence-page"));
  }

  /** `remarks` are shown under the close-up. */
  show(value, remarks) {
    const { page, box, text, reader, locator } = (this.#value = value)?.evidence ?? {};
    const chip = reader && element("span", { class: "chip", "data-reader": reader }, named("reader", reader));
    const where = dotted(page ? word("page", { number: page }) : word("notPrinted"), locator);
    const read = text ? [chip, ` · ${where} `, element("q", {}, isolated(text))] : word("absent");
    const closeUp = element("div");
    fill(
      byId("evidence"),
      value && [element("div", {}, element("strong", {}, isolated(value.name)), " ", read), closeUp, remarks],
    );
    if (!this.#jobId) return;
    this.#turnTo(page ?? this.#number).then(
      (picture) => box && picture && fill(closeUp, picture.closeUp(box, reader)),
      complain,
    );
  }

  async #turnTo(wanted) {
    const [jobId, { signal }] = [this.#jobId, this.#control];
    const numbers = await this.#once("numbers", () => get(`/v1/jobs/${jobId}/pages`, signal));
    const number = (this.#number = wanted ?? numbers[0]);
    const picture = await this.#once(number, () => this.#pictureOf(`/v1/jobs/${jobId}/pages/${number}`, signal));
    if (number !== this.#number || signal.aborted) return null;
    const { page, box, reader } = this.#value?.evidence ?? {};
    picture?.mark(page === number && box, reader);
    if (byId("evidence-page").dataset.shown !== `${jobId}/${number}` || !byId("evidence-page").firstChild) {
      byId("evidence-page").dataset.shown = `${jobId}/${number}`;
      fill(byId("evidence-page"), this.#turner(numbers, Boolean(picture)), picture?.node);
    }
    return picture;
  }

  #turner(numbers, hasPicture) {
    const button = (step, name) => {
      const other = numbers[numbers.indexOf(this.#number) + step];
      return (
        other && element("button", { class: "quiet", click: () => this.#turnTo(other).catch(complain) }, word(name))
      );
    };
    const hint = dotted(word("page", { number: this.#number }), hasPicture && word("pickHint"));
    return element("div", { class: "row hint" }, button(-1, "previousPage"), hint, button(1, "nextPage"));
  }

  /** What failed is asked for again the next time. */
  #once(key, load) {
    if (!this.#pages.has(key)) this.#pages.set(key, load());
    this.#pages.get(key).catch(() => this.#pages.delete(key));
    return this.#pages.get(key);
  }

  async #pictureOf(path, signal) {
    const [page, lines] = await Promise.all([get(path, signal), get(`${path}/lines`, signal)]);
    if (!page.width) return null;
    const picture = new PagePicture(page, signal);
    picture.load();
    for (const line of lines) {
      for (const own of line.words) {
        const click = (event) => {
          const isOneWord = event.shiftKey || event.altKey || ["number", "integer"].includes(this.#value?.type);
          this.#onPick({ ...(isOneWord ? own : line), page: page.number }, event.shiftKey);
        };
        picture.addBox(own.box, "person", { class: "box word", click, mousedown: (event) => event.preventDefault() });
      }
    }
    return picture;
  }
}
