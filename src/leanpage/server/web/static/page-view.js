// One page: its picture beside its blocks. Pointing at either side lights both.

import { dotted, element, fill, notice } from "./dom.js";
import { serverWords } from "./errors.js";
import { inert } from "./markup.js";
import { PagePicture, loadPicture, whenNear } from "./page-picture.js";
import { spentOn } from "./status.js";
import { named, percent, word } from "./words.js";

const TONES = { blank: "plain", degraded: "warn", failed: "bad" };

export class PageView {
  node = element("section", { class: "side-by-side page" });
  #title = element("h3", { tabindex: -1 });
  #notices = element("div");
  #blocks = element("div", { class: "blocks" });
  #about = element("p", { class: "about", "aria-hidden": true, tabindex: -1 });
  #pairs = []; // each block, with its element and its box
  #picture;
  #signal;

  constructor(page, signal) {
    this.#signal = signal;
    this.#picture = page.width ? new PagePicture(page, signal) : null; // a failed page or an office file has no size
    if (this.#picture) whenNear(this.node, signal, this.#picture.load);
    this.node.dataset.page = page.number;
    const pictureSide = element("div", { class: "picture-side" }, this.#about, this.#picture?.node);
    const result = element("div", { class: "result" }, this.#notices, this.#blocks);
    const textSide = element("div", { class: "text-side" }, this.#title, result);
    fill(this.node, pictureSide, textSide);
    this.node.classList.toggle("flowing", !page.width);
    this.node.onpointerleave = () => this.#light(this.#pairs.find(({ node }) => node === document.activeElement));
    this.update(page);
  }

  /** When the document is whole, a page's blocks may have changed. */
  update(page) {
    const isSame = JSON.stringify(page.blocks) === JSON.stringify(this.page?.blocks);
    this.page = page;
    if (!isSame) this.#drawBlocks();
    this.#drawWords();
  }

  #drawWords() {
    const { number, status, reason, notes, attachment } = this.page;
    this.#title.textContent = dotted(word("page", { number }), attachment);
    this.#picture?.relabel();
    fill(
      this.#notices,
      TONES[status] && notice(TONES[status], word(`status.${status}`), serverWords(reason)),
      notes.length && notice("plain", null, serverWords(notes.join("; "))),
    );
    for (const { block, node } of this.#pairs) {
      node.ariaLabel = dotted(named("kind", block.kind), named("reader", block.reader));
      node.setAttribute("aria-description", factsOf(block));
    }
    this.#light(this.#pairs.find(({ node }) => node.classList.contains("lit")));
  }

  focus() {
    this.#title.focus();
  }

  #drawBlocks() {
    const focused = this.#pairs.findIndex(({ node }) => node === document.activeElement);
    this.#picture?.clear();
    this.#pairs = this.page.blocks.map((block) => ({ block, node: this.#blockNode(block) }));
    // Small boxes lie on top, so that each can be pointed at.
    for (const pair of this.#pairs.toSorted((one, other) => areaOf(other.block.box) - areaOf(one.block.box))) {
      const pointerenter = () => this.#light(pair);
      const click = () => pair.node.focus();
      pair.box = this.#picture?.addBox(pair.block.box, pair.block.reader, { pointerenter, click });
      pair.node.onpointerenter = pointerenter;
      pair.node.onblur = () => this.#light(null);
      pair.node.onfocus = () => {
        for (const { node } of this.#pairs) node.tabIndex = node === pair.node ? 0 : -1; // one tab stop a page
        this.#light(pair);
        this.#reveal(pair.box);
      };
    }
    const nodes = this.#pairs.map(({ node }) => node);
    fill(this.#blocks, nodes);
    nodes[0]?.setAttribute("tabindex", 0);
    nodes[focused]?.focus({ preventScroll: true });
  }

  #blockNode(block) {
    const node = element("div", { class: "block", role: "group", tabindex: -1, "data-reader": block.reader });
    if (block.kind === "list_item") node.style.setProperty("--depth", (block.level ?? 1) - 1);
    const show = (src) => node.prepend(element("img", { src, alt: "" }));
    if (block.image) whenNear(this.node, this.#signal, () => loadPicture(node, block.image, this.#signal, show));
    return fill(node, inert(block.html));
  }

  /** On a phone, the picture scrolls in a window of its own. */
  #reveal(box) {
    const frame = this.#about.parentNode;
    if (box)
      frame.scrollTop += box.getBoundingClientRect().top - frame.getBoundingClientRect().top - frame.clientHeight / 2;
  }

  #light(lit) {
    for (const pair of this.#pairs) {
      pair.node.classList.toggle("lit", pair === lit);
      pair.box?.classList.toggle("lit", pair === lit);
    }
    if (!lit) return fill(this.#about, this.#pairs.length && word("pointHint"));
    const { reader, kind } = lit.block;
    const chip = element("span", { class: "chip", "data-reader": reader }, named("reader", reader));
    return fill(this.#about, chip, " · ", dotted(named("kind", kind), factsOf(lit.block)));
  }
}

const areaOf = (box) => (box ? (box[2] - box[0]) * (box[3] - box[1]) : 0);

function factsOf({ reader, confidence, reason, usage, notes, locator }) {
  const sureness = confidence != null && word("confidence", { share: percent(confidence) });
  return dotted(locator, sureness, usage && spentOn(usage), reader !== "text" && reason, ...notes);
}
