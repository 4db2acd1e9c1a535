// The pages of the file that is shown, in their order, as they arrive, with the worst listed on top.

import { jobEvents } from "./api.js";
import { announce, byId, element, fill, notice } from "./dom.js";
import { complain } from "./errors.js";
import { PageView } from "./page-view.js";
import { percent, word } from "./words.js";

const ANNOUNCE_MS = 5000; // between two reports of progress to a screen reader

export class Reading {
  #jobId = null;
  #control = new AbortController();
  #pageViews = new Map(); // by page number
  #announcedAt = 0;
  #worst = null;

  constructor() {
    for (const name of ["all-boxes", "large"]) {
      byId(name).onchange = ({ target }) => byId("pages").classList.toggle(name, target.checked);
    }
    byId("pages").onkeydown = moveAmongBlocks;
  }

  /** The last result stays while the file is read again. */
  show(file) {
    const jobId = file?.document_job ?? file?.job ?? null;
    if (jobId !== this.#jobId) {
      this.#control.abort();
      [this.#jobId, this.#control] = [jobId, new AbortController()];
      this.#pageViews.clear();
      fill(byId("pages"));
      if (jobId) this.#follow(jobId, this.#control.signal).catch(unlessRemoved);
    }
    byId("no-pages").textContent = word(jobId ? "pagesComing" : "noPages");
    this.#drawEmptiness();
    if (this.#worst !== (this.#worst = JSON.stringify(file?.worst_pages))) this.#drawWorst(file?.worst_pages ?? []);
  }

  async #follow(jobId, signal) {
    let [hasDrafts, isDone] = [false, false];
    for await (const { name, data } of jobEvents(jobId, signal)) {
      if (signal.aborted) return;
      isDone = data.status === "done";
      if (name !== "page") continue;
      hasDrafts ||= !data.page.is_final;
      this.#put(data.page, signal);
      this.#announce(data);
    }
    // Headings, headers and footers are settled only when all pages are read.
    if (hasDrafts && isDone) await this.#follow(jobId, signal);
  }

  #put(page, signal) {
    if (this.#pageViews.has(page.number)) return this.#pageViews.get(page.number).update(page);
    const view = new PageView(page, signal);
    let before = byId("pages").lastChild;
    while (before && Number(before.dataset.page) > page.number) before = before.previousSibling;
    byId("pages").insertBefore(view.node, before ? before.nextSibling : byId("pages").firstChild);
    this.#pageViews.set(page.number, view);
    return this.#drawEmptiness();
  }

  #announce({ page, pages, pages_done }) {
    if (page.is_final || Date.now() - this.#announcedAt < ANNOUNCE_MS) return;
    this.#announcedAt = Date.now();
    announce(word("pagesDone", { done: pages_done, count: pages }));
  }

  #drawEmptiness() {
    byId("no-pages").hidden = this.#pageViews.size > 0;
    byId("legend").hidden = !this.#pageViews.size;
  }

  #drawWorst(pages) {
    const link = ({ number, status, quality }) => {
      const click = () => this.#pageViews.get(number)?.focus();
      const how = status === "failed" ? word("state.failed") : percent(quality ?? 0);
      return element("button", { click }, `${word("page", { number })} · ${how}`);
    };
    const list = element("span", { class: "row page-links" }, pages.map(link));
    fill(byId("worst-pages"), pages.length && notice("plain", word("worstPages"), list));
  }
}

const unlessRemoved = (error) => error.code === "not_found" || complain(error);

function moveAmongBlocks(event) {
  if (!event.target.matches(".block") || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // A block that reaches out of view is scrolled through first.
  const { top, bottom } = event.target.getBoundingClientRect();
  if ((event.key === "ArrowDown" && bottom > innerHeight + 1) || (event.key === "ArrowUp" && top < -1)) return;
  const blocks = [...byId("pages").querySelectorAll(".block")];
  const place = blocks.indexOf(event.target);
  const next = blocks[{ ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: blocks.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}
