// The pages of the paper that is shown, in their order, as they arrive.

import { jobEvents } from "./api.js";
import { announce, byId, complain, element, fill, notice } from "./dom.js";
import { Spread } from "./spread.js";
import { word } from "./words.js";

const ANNOUNCE_MS = 5000; // between two reports of progress to a screen reader

export class Reading {
  #jobId = null;
  #control = new AbortController();
  #spreads = new Map(); // by page number
  #troubles = element("div", { id: "troubled-pages" });
  #announcedAt = 0;

  constructor() {
    byId("legend").before(this.#troubles);
    for (const name of ["all-boxes", "large"]) {
      byId(name).onchange = ({ target }) => byId("pages").classList.toggle(name, target.checked);
    }
    byId("pages").onkeydown = moveAmongBlocks;
  }

  draw(paper) {
    const run = paper?.conversion;
    if ((run?.job?.id ?? null) !== this.#jobId) {
      this.#jobId = run?.job?.id ?? null;
      this.#control.abort();
      this.#control = new AbortController();
      this.#spreads.clear();
      fill(byId("pages"));
      this.#drawTroubles();
      if (this.#jobId) this.#follow(run, this.#control.signal).catch(unlessRemoved);
    }
    byId("no-pages").textContent = word(paper?.state === "converting" || run?.job?.pages ? "pagesComing" : "noPages");
    this.#drawEmptiness();
  }

  drawWords() {
    this.#spreads.forEach((spread) => spread.drawWords());
    this.#drawTroubles();
  }

  async #follow(run, signal) {
    let hasDrafts = false;
    for await (const { name, data } of jobEvents(run.job.id, signal)) {
      if (signal.aborted) return;
      if (name === "page") {
        hasDrafts ||= !data.page.is_final;
        this.#put(data.page, signal);
        this.#announce(data);
      }
      run.update(name === "page" ? { ...run.job, pages: data.pages, pages_done: data.pages_done } : data);
    }
    // Headings, headers and footers are settled only when all pages are read.
    if (!hasDrafts || run.job.status !== "done") return;
    for await (const { name, data } of jobEvents(run.job.id, signal)) {
      if (name === "page" && !signal.aborted) this.#put(data.page, signal);
    }
  }

  #put(page, signal) {
    const known = this.#spreads.get(page.number);
    const wasTroubled = known && isTroubled(known.page);
    if (known) known.update(page);
    else {
      const spread = new Spread(page, signal);
      let before = byId("pages").lastChild;
      while (before && Number(before.dataset.page) > page.number) before = before.previousSibling;
      byId("pages").insertBefore(spread.node, before ? before.nextSibling : byId("pages").firstChild);
      this.#spreads.set(page.number, spread);
    }
    if (isTroubled(page) || wasTroubled) this.#drawTroubles();
    this.#drawEmptiness();
  }

  #announce({ page, pages, pages_done }) {
    if (page.is_final || Date.now() - this.#announcedAt < ANNOUNCE_MS) return;
    this.#announcedAt = Date.now();
    announce(word("pagesDone", { done: pages_done, count: pages }));
  }

  #drawEmptiness() {
    byId("no-pages").hidden = this.#spreads.size > 0;
    byId("legend").hidden = !this.#spreads.size;
  }

  /** Above the pages, so that nobody has to scroll to learn of one that went wrong. */
  #drawTroubles() {
    const spreads = [...this.#spreads.values()].sort((one, other) => one.page.number - other.page.number);
    const link = (spread) => element("button", { click: () => spread.focus() }, word("page", spread.page));
    const summary = (status, tone) => {
      const links = spreads.filter((spread) => spread.page.status === status).map(link);
      const list = fill(element("span", { class: "row page-links" }), links);
      return links.length && notice(tone, word(`pages.${status}`, { count: links.length }), list);
    };
    fill(this.#troubles, summary("failed", "bad"), summary("degraded", "warn"));
  }
}

const isTroubled = (page) => ["degraded", "failed"].includes(page.status);

const unlessRemoved = (error) => error.code === "not_found" || complain(error);

function moveAmongBlocks(event) {
  if (!event.target.matches(".block") || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const blocks = [...byId("pages").querySelectorAll(".block")];
  const place = blocks.indexOf(event.target);
  const next = blocks[{ ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: blocks.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}
