// Puts a paper's state and price into words.

import { dotted } from "./dom.js";
import { amount, sumOf, tokensOf, word } from "./words.js";

/** Of papers that are priced. Tokens are free only if the model's price is known to be nothing. */
export function priceOf(papers) {
  const estimates = papers.map((paper) => paper.estimate).filter(Boolean);
  const usage = sumOf(estimates.map((estimate) => estimate.usage));
  const isUnpriced = estimates.some((estimate) => estimate.calls && !estimate.is_priced);
  return usage.cost || isUnpriced ? word("about", { amount: amount(usage) }) : word("free");
}

export const spentOn = (usage) => (tokensOf(usage) || usage.cost ? word("spent", { amount: amount(usage) }) : null);

export const toneOf = (paper) => (paper.state === "done" && paper.conversion.job.is_partial ? "partial" : paper.state);

export function progressOf(run, doing) {
  if (run.isOffline) return word("reconnecting");
  if (!run.job || run.job.status === "queued") return word("queued");
  return dotted(doing, run.job.pages && word("pagesDone", { done: run.job.pages_done, count: run.job.pages }));
}

export function standingOf(paper) {
  const state = word(`state.${toneOf(paper)}`);
  const job = paper.conversion?.job;
  if (paper.run) return progressOf(paper.run, state);
  if (paper.state === "priced") {
    return dotted(state, paper.estimate && word("pages", { count: paper.estimate.pages }), priceOf([paper]));
  }
  if (paper.state === "done") {
    return dotted(state, word("pages", { count: job.pages ?? 0 }), spentOn(job.usage) ?? word("nothingSpent"));
  }
  return dotted(state, job && spentOn(job.usage));
}
