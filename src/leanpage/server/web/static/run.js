// One job, from its order to its end. Open jobs share one poll: a stream for each would use up the connections.

import { get, pause, post, remove } from "./api.js";

const POLL_MS = 400;
const LIST_POLL_MS = 1500;
const MOST_POLLED_SINGLY = 4;

const open = new Map(); // job id to its Run
let isPolling = false;

export const hasEnded = (job) => !["queued", "running"].includes(job.status);

export class Run {
  job = null; // as the server last told it
  isOffline = false;
  #isCancelled = false;
  #onChange;
  #ending;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** Resolves to the ended job. It waits out a full queue. */
  async start(order, onTaken) {
    while (!this.#isCancelled) {
      try {
        const ended = this.follow(await post("/v1/jobs", order));
        onTaken?.();
        if (this.#isCancelled) await this.cancel();
        return ended;
      } catch (error) {
        if (error.code !== "queue_full") throw error;
        await pause(1000 * (error.retrySeconds || 1));
      }
    }
    return { status: "cancelled" };
  }

  follow(job) {
    return new Promise((resolve, reject) => {
      this.#ending = { resolve, reject };
      open.set(job.id, this);
      this.update(job);
      if (!isPolling) poll();
    });
  }

  /** News may come from the poll, a stream or a cancellation, in any order. */
  update(job) {
    if (!open.has(job.id)) return;
    const pagesDone = Math.max(job.pages_done, this.job?.pages_done ?? 0);
    this.job = { ...job, pages: job.pages ?? this.job?.pages, pages_done: pagesDone };
    this.isOffline = false;
    if (hasEnded(job)) {
      open.delete(job.id);
      this.#ending.resolve(job);
    }
    this.#onChange();
  }

  missed(error) {
    if (error.code === "not_found") {
      open.delete(this.job.id);
      this.#ending.reject(error);
    } else {
      this.isOffline = true;
      this.#onChange();
    }
  }

  async cancel() {
    this.#isCancelled = true;
    if (this.job && !hasEnded(this.job)) this.update(await post(`/v1/jobs/${this.job.id}/cancel`));
  }

  /** Also removes it from the server. */
  async discard() {
    await this.cancel();
    if (this.job) await remove(`/v1/jobs/${this.job.id}`);
  }
}

async function poll() {
  isPolling = true;
  while (open.size) {
    const isMany = open.size > MOST_POLLED_SINGLY;
    await pause(isMany ? LIST_POLL_MS : POLL_MS);
    const runs = [...open];
    const list = isMany ? await get("/v1/jobs?limit=1000").catch(() => null) : null;
    const listed = new Map(list?.data.map((job) => [job.id, job]));
    for (const [id, run] of runs) {
      try {
        run.update(listed.get(id) ?? (await get(`/v1/jobs/${id}`)));
      } catch (error) {
        run.missed(error);
      }
    }
  }
  isPolling = false;
}
