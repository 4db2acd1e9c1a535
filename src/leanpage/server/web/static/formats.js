// The formats of a document, and their downloads.

import { download } from "./api.js";
import { notice, tell } from "./dom.js";
import { serverWords } from "./errors.js";
import { hasWord, word } from "./words.js";

const NAMES = { md: "Markdown", html: "HTML", json: "JSON", docx: "Word" };
export const FORMATS = ["md", "html", "docx", "pdf", "xlsx", "csv", "txt", "json", "chunks"];

export const formatName = (format) => (hasWord(`format.${format}`) ? word(`format.${format}`) : NAMES[format]);

export async function save(path) {
  const note = await download(path);
  if (note) tell(notice("warn", word(/signature/.test(note) ? "signatureLost" : "noTables"), serverWords(note)));
}
