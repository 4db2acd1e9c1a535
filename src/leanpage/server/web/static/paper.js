// One dropped file on its way: uploaded, priced, converted, and asked for fields. It draws nothing.

import { Refusal, get, limiter, remove, upload } from "./api.js";
import { Run } from "./run.js";
import { lasting } from "./storage.js";

const PRICED_OPTIONS = ["mode", "pages", "lang"];
const uploading = limiter(2);

export class Paper {
  /** One of uploading, pricing, priced, converting, done, cancelled and failed. */
  state = "uploading";
  fileId = null;
  error = null;
  estimate = null; // none in fast mode, which is free
  pricing = null; // a Run, as is the conversion
  conversion = null;
  extraction = null; // { run, isBusy, result, error }
  #password;
  #options; // those that were priced are those that are converted
  #uploadControl = new AbortController();
  #addedAt = performance.timeOrigin + performance.now();
  #file;
  #shelf;

  /** `shelf` has `info` about the server, the `options()` that are chosen, and `changed(paper)`. */
  constructor(name, shelf) {
    this.name = name;
    this.#shelf = shelf;
    this.#options = shelf.options();
  }

  /** The papers of earlier visits, oldest first. The browser keeps only their ids and options. */
  static async *remembered(shelf) {
    const entries = lasting.keys(memoryOf(shelf, "")).map((key) => ({ key, ...lasting.get(key) }));
    for (const entry of entries.sort((one, other) => one.addedAt - other.addedAt)) {
      const [file, conversion, extraction] = await Promise.all([
        unlessExpired("files", entry.file),
        unlessExpired("jobs", entry.conversion),
        unlessExpired("jobs", entry.extraction),
      ]);
      if (file || conversion) {
        const paper = new Paper((file ?? conversion).filename, shelf);
        yield paper;
        paper.#resume(entry, conversion, extraction);
      } else lasting.remove(entry.key);
    }
  }

  get isBusy() {
    return ["uploading", "pricing", "converting"].includes(this.state);
  }

  /** Whether it waits to be converted with options that are no longer the chosen ones, or that were refused. */
  get needsNewPrice() {
    const chosen = this.#shelf.options();
    const isStale = PRICED_OPTIONS.some((name) => chosen[name] !== this.#options[name]);
    return ["pricing", "priced"].includes(this.state) ? isStale : this.error?.code === "invalid_value";
  }

  /** The Run whose progress is shown. */
  get run() {
    return { pricing: this.pricing, converting: this.conversion }[this.state];
  }

  async upload(file) {
    const { signal } = (this.#uploadControl = new AbortController());
    this.#file = file;
    this.#become("uploading");
    try {
      if (file.size > this.#shelf.info.max_upload_bytes) throw new Refusal({ code: "too_large", message: "" });
      this.fileId = (await uploading(() => upload(file, signal))).id;
    } catch (error) {
      return signal.aborted ? this.#become("cancelled") : this.#become("failed", error);
    }
    return this.price();
  }

  async price() {
    if (!this.fileId) return this.upload(this.#file);
    this.#stopPricing();
    this.#options = this.#shelf.options();
    this.estimate = null;
    if (this.#options.mode === "fast") return this.#become("priced");
    const run = (this.pricing = this.#newRun());
    this.#become("pricing");
    try {
      const job = checked(await run.start(this.#order({ task: "estimate" })));
      const estimate = job.status === "done" ? await get(`/v1/jobs/${job.id}/result`) : null;
      if (this.pricing !== run) return;
      this.estimate = estimate;
      this.#become(estimate ? "priced" : "cancelled");
    } catch (error) {
      if (this.pricing === run) this.#become("failed", error);
    } finally {
      leave(run);
    }
  }

  /** An earlier result is given up only for an order that the server takes. */
  async convert() {
    const earlier = this.conversion;
    await this.#converting((run) => {
      const ended = run.start(this.#order({ task: "convert" }), () => leave(earlier));
      return ended.finally(() => run.job || (this.conversion = earlier));
    });
  }

  /** `wanted` has `fields` or a `schema`, and the `mode`. */
  extract(wanted) {
    leave(this.extraction?.run);
    return this.#extracting((run) => run.start(this.#order({ task: "extract", ...wanted })));
  }

  unlock(password) {
    this.#password = password;
    if (this.extraction?.error) this.extraction = null;
    return this.error ? this.price() : this.#changed();
  }

  async cancel() {
    this.#uploadControl.abort();
    await this.run?.cancel();
  }

  /** Removes the file and its results from the server. */
  async discard() {
    this.#uploadControl.abort();
    await Promise.all([this.pricing, this.conversion, this.extraction?.run].map((run) => run?.discard()));
    if (this.fileId) await remove(`/v1/files/${this.fileId}`);
    lasting.remove(memoryOf(this.#shelf, this.fileId));
    this.fileId = null;
  }

  #resume(entry, conversion, extraction) {
    [this.fileId, this.#addedAt, this.#options] = [entry.file, entry.addedAt, entry.options];
    if (conversion) this.#converting((run) => run.follow(conversion));
    else this.price();
    if (extraction) this.#extracting((run) => run.follow(extraction));
  }

  async #converting(begin) {
    this.conversion = this.#newRun();
    this.#become("converting");
    try {
      this.#become(checked(await begin(this.conversion)).status);
    } catch (error) {
      this.#become("failed", error);
    }
  }

  async #extracting(begin) {
    const extraction = (this.extraction = { run: this.#newRun(), isBusy: true });
    this.#changed();
    try {
      const job = checked(await begin(extraction.run));
      if (job.status === "done") extraction.result = await get(`/v1/jobs/${job.id}/result`);
    } catch (error) {
      extraction.error = error;
    }
    extraction.isBusy = false;
    this.#changed();
  }

  #stopPricing() {
    this.pricing?.cancel().catch(console.warn); // an estimate that runs on spends nothing
    this.pricing = null;
  }

  /** A budget changes no price, so it is always the one now chosen. */
  #order(more) {
    const { budget, budget_tokens } = this.#shelf.options();
    return { file_id: this.fileId, password: this.#password, ...this.#options, budget, budget_tokens, ...more };
  }

  #newRun() {
    return new Run(() => this.#changed());
  }

  #become(state, error = null) {
    Object.assign(this, { state, error });
    this.#changed();
  }

  #changed() {
    const jobs = { conversion: this.conversion?.job?.id, extraction: this.extraction?.run.job?.id };
    const entry = { file: this.fileId, addedAt: this.#addedAt, options: this.#options, ...jobs };
    if (this.fileId) lasting.set(memoryOf(this.#shelf, this.fileId), entry);
    this.#shelf.changed(this);
  }
}

const memoryOf = (shelf, fileId) => `paper:${JSON.stringify(shelf.info.key)}:${fileId}`;

/** A job that cannot be removed now expires by itself. */
const leave = (run) => run?.discard().catch(console.warn);

function checked(job) {
  if (job.status === "failed") throw new Refusal(job.error);
  return job;
}

async function unlessExpired(kind, id) {
  try {
    return id && (await get(`/v1/${kind}/${id}`));
  } catch (error) {
    if (error.code === "not_found") return null;
    throw error;
  }
}
