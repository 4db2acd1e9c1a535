// What concerns all files: their price and budget, running, cancelling, and taking the results away.

import { isBusy } from "./batch.js";
import { announce, byId, confirmRemoval, dotted, fill, keepingFocus, notice, offer, tile } from "./dom.js";
import { attempt } from "./errors.js";
import { FORMATS, formatName, save } from "./formats.js";
import { estimatesOf, priceOf } from "./status.js";
import { amount, money, percent, sumOf, tokens, tokensOf, word } from "./words.js";

export class BatchControls {
  skipped = 0; // files of the last folder that are no documents
  #batch;
  #table;
  #wasBusy = false;

  constructor(batch, options, table) {
    [this.#batch, this.#table] = [batch, table];
    let seen; // the settings whose price was shown when the button was pressed
    byId("run").onpointerdown = byId("run").onkeydown = () => (seen = pricedPart(batch.view.settings));
    byId("run").onclick = () =>
      attempt(async () => {
        const shown = seen ?? pricedPart(batch.view.settings);
        seen = null;
        if (!(await options.saved())) return byId("option-notices").scrollIntoView({ block: "center" });
        await batch.refresh();
        // Another tab may have changed the settings, as does leaving a box for this button. Their price comes first.
        return batch.view.may_pay && shown !== pricedPart(batch.view.settings) ? null : batch.run();
      });
    byId("price").onclick = () => attempt(() => batch.run(null, true));
    // The second half of a double click on Run would land here.
    byId("cancel").onclick = (event) => event.detail > 1 || attempt(() => batch.cancel());
    byId("review").onclick = () => (location.hash = `file/${table.nextToReview().id}`);
    byId("clear").onclick = () =>
      attempt(async () => (await confirmRemoval(word("removeAllAsk", { count: batch.files.length }))) && batch.clear());
    byId("export").onsubmit = (event) => {
      event.preventDefault();
      attempt(() => save(`${batch.path}/${byId("export-kind").value}`));
    };
  }

  drawWords() {
    this.draw();
  }

  draw() {
    const { files, view } = this.#batch;
    byId("welcome").hidden = files.length > 0;
    byId("batch").hidden = !files.length && !this.skipped;
    const toRun = files.filter((file) => file.needs_run || (file.state === "uploading" && !this.#batch.runsUploads));
    fill(byId("money"), moneyTiles(toRun, view));
    keepingFocus(byId("progress"), () => this.#drawButtons(files, toRun));
    this.#drawProgress(files);
    offer(byId("export-kind"), exportsOf(files));
    for (const control of [byId("export-kind"), byId("export").elements[1]]) {
      control.hidden = !files.some((file) => file.has_result);
    }
    const stopped = (cause) => files.filter((file) => file.unanswered === cause && !isBusy(file)).length;
    fill(
      byId("batch-notices"),
      this.#batch.isOffline && notice("bad", word("reconnecting")),
      this.skipped && notice("plain", word("skipped", { count: this.skipped })),
      ["budget", "model"].map(
        (cause) =>
          stopped(cause) && notice("warn", word(`stopped.${cause}`, { count: stopped(cause) }), word(`doubt.${cause}`)),
      ),
    );
  }

  #drawButtons(files, toRun) {
    const { settings, may_pay: mayPay } = this.#batch.view;
    const verb = settings.schema || settings.fields ? "extractAll" : "convertAll";
    byId("run").textContent = dotted(word(verb, { count: toRun.length }), priceOf(toRun, mayPay));
    byId("run").hidden = !toRun.length;
    byId("price").hidden = !mayPay || !toRun.some((file) => !file.estimate && !isBusy(file));
    byId("cancel").hidden = !files.some(isBusy);
    const count = files.filter((file) => file.state === "review").length;
    byId("review").textContent = word("reviewAll", { count });
    byId("review").hidden = !this.#table.nextToReview();
  }

  #drawProgress(files) {
    const busy = files.filter(isBusy).length;
    const done = files.filter((file) => ["done", "review"].includes(file.state)).length;
    byId("progress").textContent = word("filesDone", { done, count: files.length });
    if (this.#wasBusy && !busy) announce(byId("progress").textContent);
    this.#wasBusy = busy > 0;
  }
}

const pricedPart = (settings) => JSON.stringify({ ...settings, budget: null, budget_tokens: null });

/** Nothing is shown of money where none can be spent. */
function moneyTiles(toRun, { may_pay: mayPay, spending }) {
  const { currency, money_left: moneyLeft, tokens_left: tokensLeft } = spending;
  const left = [
    moneyLeft !== null && money(moneyLeft, currency),
    tokensLeft !== null && word("tokens", { count: tokensLeft }),
  ];
  const spentTokens = word("tokens", { count: spending.tokens });
  const [usage, worst, full] = ["usage", "worst", "full"].map((name) =>
    sumOf(estimatesOf(toRun).map((one) => one[name])),
  );
  const saving = tokensOf(full) && 1 - tokensOf(usage) / tokensOf(full);
  const about = spending.is_priced
    ? dotted(tokens(usage), saving > 0 && word("youSave", { share: percent(saving) }))
    : word("noPrice");
  const isKnown = toRun.every((file) => file.estimate);
  return [
    mayPay && toRun.length && tile(word("expected"), priceOf(toRun, mayPay), isKnown && about),
    mayPay && toRun.length && isKnown && tile(word("atMost"), amount(worst), word("atMost.hint")),
    (mayPay || spending.tokens) &&
      tile(
        word("spentTitle"),
        spending.cost ? money(spending.cost, currency) : spentTokens,
        spending.cost && spentTokens,
      ),
    (mayPay || left.some(Boolean)) && tile(word("budgetLeft"), dotted(...left) || word("noBudget")),
  ];
}

function exportsOf(files) {
  const names = new Set(files.flatMap((file) => Object.keys(file.cells)));
  const arrays = [...names].filter((name) => name.endsWith("[]")).map((name) => name.slice(0, -2) || "items");
  const tables = ["xlsx", "csv"].flatMap((to) => [
    [`table?to=${to}`, word(`export.${to}`)],
    ...arrays.map((name) => [`table?to=${to}&rows=${encodeURIComponent(name)}`, word(`export.${to}.items`, { name })]),
  ]);
  const archives = FORMATS.map((to) => [`zip?to=${to}`, word("export.zip", { format: formatName(to) })]);
  return names.size ? [...tables, ...archives] : archives;
}
