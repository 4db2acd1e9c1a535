// Puts a file's state and price into words.

import { dotted } from "./dom.js";
import { amount, sumOf, tokensOf, word } from "./words.js";

export const spentOn = (usage) => (tokensOf(usage) || usage.cost ? word("spent", { amount: amount(usage) }) : null);

export const estimatesOf = (files) => files.map((file) => file.estimate).filter(Boolean);

/** Of running these files. Tokens are free only if the model's price is known to be nothing. */
export function priceOf(files, mayPay) {
  const estimates = estimatesOf(files);
  const usage = sumOf(estimates.map((estimate) => estimate.usage));
  const isPaid = usage.cost || estimates.some((estimate) => estimate.calls && !estimate.is_priced);
  if (mayPay && files.some((file) => !file.estimate)) {
    return isPaid ? word("soFar", { amount: amount(usage) }) : word("notPriced");
  }
  return isPaid ? word("about", { amount: amount(usage) }) : word("free");
}

export function statusOf(file) {
  const { state, page_count: count, pages_done: done } = file;
  return dotted(
    word(`state.${state}`),
    state === "reading" && count > 1 && word("pagesDone", { done, count }),
    file.unanswered && !["reading", "waiting"].includes(state) && word(`unanswered.${file.unanswered}`),
    state === "ready" && file.has_result && word("oldResult"),
  );
}
