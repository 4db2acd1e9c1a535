// The batch as the server last told it, and the files that are still on their way there. It draws nothing.

import { Refusal, get, limiter, remove, send, upload } from "./api.js";
import { persistent } from "./storage.js";

const BUSY = ["uploading", "pricing", "waiting", "reading"];
const BUSY_POLL_MS = 500;
const IDLE_POLL_MS = 10_000; // another tab may change the batch
const REST = 4; // times as long as a poll took, so that a large batch does not occupy the server
const uploading = limiter(1); // so that the table and the exports keep the order of the files

export const isBusy = (file) => BUSY.includes(file.state);

export class Batch {
  /** The files that are being uploaded are to be run when they arrive. */
  runsUploads = false;
  isOffline = false;
  onChange = () => {};
  #view;
  #info;
  #uploads = new Set(); // rows of their own, until the server lists them
  #control = new AbortController();
  #timer;
  #runs = new Set(); // requests under way that start the work on an upload
  #added = 0;
  #turn = 0; // of the latest request for the batch

  /** The one that this browser had, or a new one with the same settings. */
  static async open(info) {
    const batch = new Batch();
    batch.#info = info;
    await batch.#load();
    batch.#poll(BUSY_POLL_MS);
    return batch;
  }

  get path() {
    return `/v1/batches/${this.#view.id}`;
  }

  get view() {
    return this.#view;
  }

  get files() {
    const listed = new Set(this.#view.files.map((file) => file.id));
    return [...this.#view.files, ...[...this.#uploads].filter((row) => !listed.has(row.id))];
  }

  get isUploading() {
    return [...this.#uploads].some((row) => row.state === "uploading");
  }

  /** A name under which this key's things are kept in the browser. */
  memory(name) {
    return `${name}:${JSON.stringify(this.#info.key)}`;
  }

  /** Each has a `file`, and a `name` with its folders. */
  add(files) {
    for (const { file, name } of files) {
      const row = { id: `upload-${(this.#added += 1)}`, name, state: "uploading", cells: {}, isLocal: true };
      this.#uploads.add(row);
      uploading(() => this.#upload(row, file));
    }
    this.onChange();
    this.#poll(BUSY_POLL_MS);
  }

  async configure(settings) {
    await send("PUT", `${this.path}/settings`, settings);
    await this.refresh();
  }

  /** Without ids, all files that need it. */
  async run(ids = null, estimate = false) {
    this.runsUploads ||= !ids && !estimate && this.isUploading;
    await send("POST", `${this.path}/run`, { files: ids, estimate });
    await this.refresh();
  }

  async cancel() {
    this.#control.abort();
    [this.#control, this.runsUploads] = [new AbortController(), false];
    for (const row of this.#uploads) if (row.state === "uploading") this.#uploads.delete(row);
    await Promise.allSettled([...this.#runs]);
    await send("POST", `${this.path}/cancel`);
    await this.refresh();
  }

  async remove(file) {
    if (!this.#uploads.delete(file)) await remove(`/v1/files/${file.id}`);
    await this.refresh();
  }

  async clear() {
    await this.cancel();
    this.#uploads.clear();
    await remove(this.path);
    await this.refresh();
  }

  async refresh() {
    const began = performance.now();
    try {
      await this.#load();
      this.isOffline = false;
    } catch {
      this.isOffline = true;
    }
    const isActive = this.isOffline || this.files.some(isBusy);
    this.#poll(isActive ? Math.max(BUSY_POLL_MS, REST * (performance.now() - began)) : IDLE_POLL_MS);
    this.onChange();
  }

  #poll(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.refresh(), ms);
  }

  /** An answer that a later request has overtaken is dropped. */
  async #load() {
    const turn = (this.#turn += 1);
    const known = persistent.get(this.memory("batch")) ?? this.#view;
    const arrived = [...this.#uploads].filter((row) => row.hasArrived);
    const found = known && (await get(`/v1/batches/${known.id}`).catch(unlessExpired));
    if (turn !== this.#turn) return;
    this.#view = found ?? (await created(known?.settings));
    persistent.set(this.memory("batch"), { id: this.#view.id, settings: this.#view.settings });
    arrived.forEach((row) => this.#uploads.delete(row));
    this.runsUploads &&= this.isUploading;
  }

  async #upload(row, file) {
    const { signal } = this.#control;
    if (!this.#uploads.has(row)) return;
    try {
      if (file.size > this.#info.max_upload_bytes) throw new Refusal({ code: "too_large", message: "" });
      await file.slice(0, 1).arrayBuffer().catch(unreadable); // or it would look as if the server were away
      row.id = (await upload(`${this.path}/files`, file, row.name, signal)).id;
      if (this.runsUploads) {
        const started = send("POST", `${this.path}/run`, { files: [row.id] });
        this.#runs.add(started);
        await started.finally(() => this.#runs.delete(started));
      }
      row.hasArrived = true;
    } catch (error) {
      Object.assign(row, { state: "failed", error: { code: error.code, message: error.message } });
    }
  }
}

/** Settings that the server no longer takes, such as a budget without a price, give way to free ones. */
async function created(settings = {}) {
  return send("POST", "/v1/batches", settings).catch((error) => {
    if (error.code !== "invalid_value") throw error;
    return send("POST", "/v1/batches", { mode: "fast" });
  });
}

function unlessExpired(error) {
  if (error.code !== "not_found") throw error;
}

function unreadable(error) {
  throw new Refusal({ code: "local", message: error.message });
}
