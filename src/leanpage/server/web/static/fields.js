// The form that asks for fields, and what came of it.

import { download } from "./api.js";
import { byId, complain, dotted, element, errorNotice, fill, keepingFocus, notice } from "./dom.js";
import { progressOf, spentOn } from "./standing.js";
import { Values } from "./values.js";
import { named, word } from "./words.js";

export class Fields {
  #shelf;
  #values = null;
  #drawn = {};

  constructor(shelf) {
    this.#shelf = shelf;
    const presets = ["", ...shelf.info.presets].map((value) => element("option", { value }));
    fill(byId("preset"), presets);
    byId("may-pay").hidden = !shelf.info.is_gateway;
    byId("preset").onchange = byId("ask-model").onchange = () => this.draw();
    byId("ask").onsubmit = (event) => {
      event.preventDefault();
      const papers = event.submitter === byId("extract-all") ? shelf.papers : [shelf.shown];
      const order = wanted();
      for (const paper of papers) if (order && paper.fileId && !paper.extraction?.isBusy) paper.extract(order);
    };
    byId("stop-extracting").onclick = () => shelf.shown.extraction.run.cancel().catch(complain);
    const resultPath = () => `/v1/jobs/${shelf.shown.extraction.run.job.id}/result`;
    byId("save-fields").onclick = () => download(resultPath()).catch(complain);
  }

  draw() {
    const paper = this.#shelf.shown;
    const { run, isBusy, result, error } = paper?.extraction ?? {};
    const isTyped = !byId("preset").value;
    byId("typed").hidden = byId("field-hint").hidden = !isTyped;
    byId("field-list").required = isTyped;
    byId("extract").ariaDisabled = String(Boolean(isBusy) || !paper?.fileId); // `disabled` would drop the focus
    byId("extract-all").hidden = this.#shelf.papers.length < 2;
    byId("save-fields").hidden = !result;
    keepingFocus(byId("extract"), () => (byId("stop-extracting").hidden = !isBusy));
    byId("extract-state").textContent = isBusy ? progressOf(run, word("extracting")) : costOf(run?.job);
    if (this.#drawn.result !== result || this.#drawn.error !== error) this.#drawOutcome(run, result, error);
  }

  drawWords() {
    for (const option of byId("preset").options) option.text = named("preset", option.value || "own");
    this.#drawn = {};
  }

  #drawOutcome(run, result, error) {
    this.#drawn = { result, error };
    this.#values?.close();
    this.#values = result && new Values(run.job.id, result);
    fill(byId("field-notices"), error && errorNotice(error), result && summaryOf(result, this.#values.counts));
  }
}

/** Null if a typed schema is not JSON, which is then said beside it. */
function wanted() {
  const [preset, list] = [byId("preset").value, byId("field-list")];
  // Without an endpoint the choice is hidden, and auto costs nothing.
  const mode = byId("ask-model").checked || byId("may-pay").hidden ? "auto" : "fast";
  if (preset) return { schema: preset, mode };
  try {
    return list.value.trim().startsWith("{") ? { schema: JSON.parse(list.value), mode } : { fields: list.value, mode };
  } catch (error) {
    fill(byId("field-notices"), errorNotice({ code: "invalid_value", message: `JSON Schema: ${error.message}` }));
    return null;
  }
}

function costOf(job) {
  const spent = job && spentOn(job.usage);
  const next = byId("ask-model").checked ? word("mayCost") : !spent && word("free");
  return dotted(job?.status === "cancelled" && word("state.cancelled"), spent, next);
}

function summaryOf({ review }, counts) {
  const found = word("found", counts);
  if (!review.length) return notice("good", found);
  const reasons = review.map((reason) => element("li", {}, reason));
  const summary = element("summary", {}, dotted(found, word("toReview", { count: review.length })));
  return element("details", { class: "notice warn" }, summary, element("ul", {}, reasons));
}
