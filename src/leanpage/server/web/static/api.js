// Calls the server. Everything goes through fetch, because a link, <img> or EventSource cannot send the key.

import { element } from "./dom.js";
import { askForKey, authorization } from "./key.js";

const RECONNECT_MS = 2000;
const SAVING_MS = 60_000; // for the browser to start on a download

export class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The address is relative, so that the page also works under a proxy's path. */
async function request(path, options = {}) {
  const sentKey = authorization();
  const headers = { ...options.headers, ...(sentKey && { Authorization: sentKey }) };
  const response = await fetch(`.${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Refusal({ code: "offline", message: "" });
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (sentKey === authorization()) await askForKey();
    return request(path, options);
  }
  const body = await response.json().catch(() => null);
  const error = body?.error ?? { code: "other", message: `HTTP ${response.status} ${response.statusText}` };
  throw new Refusal(error);
}

export const get = async (path, signal) => (await request(path, { signal })).json();

export const getText = async (path) => (await request(path)).text();

export async function send(method, path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method, headers, body: JSON.stringify(body) })).json();
}

/** What has expired is as good as removed. */
export async function remove(path) {
  await request(path, { method: "DELETE" }).catch((error) => {
    if (error.code !== "not_found") throw error;
  });
}

export async function upload(path, file, name, signal) {
  const body = new FormData();
  body.append("name", name);
  body.append("file", file);
  return (await request(path, { method: "POST", body, signal })).json();
}

/** A URL for the picture, which lasts until the signal aborts. */
export async function picture(path, signal) {
  const url = URL.createObjectURL(await (await request(path, { signal })).blob());
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

/** Returns what the server has to say of the file, if anything. */
export async function download(path) {
  const response = await request(path);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("UTF-8''")[1]);
  // As plain bytes: a document's HTML must never open as a page of this server.
  const url = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  element("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), SAVING_MS);
  return response.headers.get("X-Leanpage-Note");
}

/** A job's events, up to `end`. A stream that breaks off, as at a restart, is taken up again. */
export async function* jobEvents(jobId, signal) {
  for (let lastId = "0"; ; await pause(RECONNECT_MS)) {
    try {
      const response = await request(`/v1/jobs/${jobId}/events`, { signal, headers: { "Last-Event-ID": lastId } });
      for await (const event of eventsIn(response)) {
        lastId = event.id ?? lastId;
        if (event.data) yield { name: event.event, data: JSON.parse(event.data) };
        if (event.event === "end") return;
      }
    } catch (error) {
      if (signal.aborted || error.code === "not_found") throw error;
    }
  }
}

async function* eventsIn(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const field = (line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)];
  for (let rest = "", read; !(read = await reader.read()).done;) {
    const messages = (rest + read.value).split("\n\n");
    rest = messages.pop();
    for (const message of messages) yield Object.fromEntries(message.split("\n").map(field));
  }
}

/** Runs so many tasks at once. A browser has six connections to a server, and one kind of task must not take all. */
export function limiter(most) {
  const waiting = [];
  let free = most;
  return async (task) => {
    if (free) free -= 1;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      if (waiting.length) waiting.shift()();
      else free += 1;
    }
  };
}
