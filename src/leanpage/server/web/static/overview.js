// The head of the paper that is shown: its state, price, errors, actions, downloads and tabs.

import { download } from "./api.js";
import { byId, complain, dotted, errorNotice, fill, keepingFocus, notice, tell, tile } from "./dom.js";
import { priceOf, standingOf } from "./standing.js";
import { amount, money, number, percent, tokens, word } from "./words.js";

export class Overview {
  #shelf;

  constructor(shelf) {
    this.#shelf = shelf;
    byId("convert").onclick = () => shelf.shown.convert();
    // The second half of a double click on Convert would land here.
    byId("cancel").onclick = (event) => event.detail > 1 || shelf.shown.cancel().catch(complain);
    byId("again").onclick = () => shelf.shown.price();
    byId("remove").onclick = (event) => event.detail > 1 || shelf.remove(shelf.shown).catch(complain);
    byId("unlock").onsubmit = (event) => {
      event.preventDefault();
      shelf.shown.unlock(byId("password").value);
      event.target.reset();
    };
    for (const button of byId("downloads").querySelectorAll("button")) {
      const path = () => `/v1/jobs/${shelf.shown.conversion.job.id}/result?to=${button.value}`;
      button.onclick = () => download(path()).then((note) => note && tell(notice("warn", null, note)), complain);
    }
    setUpTabs([...byId("tabs").children]);
  }

  draw() {
    const paper = this.#shelf.shown;
    byId("welcome").hidden = Boolean(paper);
    byId("paper").hidden = !paper;
    if (!paper) return;
    byId("paper-name").textContent = paper.name;
    byId("paper-state").textContent = standingOf(paper);
    fill(byId("paper-notices"), noticesOf(paper));
    fill(byId("price"), paper.state === "priced" && paper.estimate && priceTiles(paper.estimate));
    keepingFocus(byId("paper-name"), () => drawControls(paper));
    drawProgress(paper);
  }
}

function drawControls(paper) {
  const isPriced = paper.state === "priced";
  const isLocked = paper.error?.code === "password";
  byId("convert").textContent = dotted(word("convert"), isPriced && priceOf([paper]));
  byId("convert").hidden = !isPriced;
  byId("cancel").hidden = !paper.isBusy;
  byId("again").textContent = word(paper.state === "done" ? "priceAgain" : "tryAgain");
  byId("again").hidden = paper.isBusy || isPriced || isLocked;
  byId("unlock").hidden = !isLocked && paper.extraction?.error?.code !== "password";
  byId("downloads").hidden = paper.conversion?.job?.status !== "done";
}

function drawProgress(paper) {
  const [bar, job] = [byId("progress"), paper.run?.job];
  bar.hidden = !paper.isBusy;
  if (job?.pages) bar.value = job.pages_done / job.pages;
  else bar.removeAttribute("value");
}

function noticesOf(paper) {
  const job = paper.state === "done" ? paper.conversion.job : null;
  const unread = paper.state === "priced" && paper.estimate?.failed_pages;
  return [
    paper.error && errorNotice(paper.error),
    unread && notice("warn", word("unpricedPages", { count: unread })),
    job?.notes.length && notice("plain", null, job.notes),
  ];
}

function priceTiles(estimate) {
  const { usage, worst, full, saving, calls } = estimate;
  const isFree = estimate.is_priced || !calls;
  const priced = (one) => (one.currency && full.cost ? money(one.cost, one.currency) : amount(one));
  const expected = !usage.cost && isFree ? word("free") : amount(usage);
  return [
    tile(word("expected"), expected, usage.cost || isFree ? tokens(usage) : word("noPrice")),
    tile(word("atMost"), priced(worst), word("atMost.hint")),
    tile(word("wholePages"), priced(full), saving > 0 && word("youSave", { share: percent(saving) })),
    tile(word("modelCalls"), number(calls), estimate.model),
  ];
}

function setUpTabs(tabs) {
  const choose = (chosen) => {
    for (const tab of tabs) {
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
  };
  tabs.forEach((tab, place) => {
    tab.onclick = () => choose(tab);
    tab.onkeydown = ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      const next = tabs.at((place + step) % tabs.length);
      choose(next);
      next.focus();
    };
  });
  choose(tabs[0]);
}
