// The page's language, and its way of writing numbers and money.

import en from "./words-en.js";
import zh from "./words-zh.js";
import { persistent } from "./storage.js";

const LANGUAGES = { en: { words: en, tag: "en" }, zh: { words: zh, tag: "zh-Hans" } };
const SMALL_AMOUNT_DIGITS = 3; // so that a small price never looks free

const wishes = [persistent.get("language"), ...navigator.languages.map((tag) => tag.split("-")[0])];
let language = wishes.find((name) => name in LANGUAGES) ?? "en";

export const hasWord = (name) => name in en;
export const isEnglish = () => language === "en";

/** `{name}` stands for a value. An entry with two forms has the first for a `count` of 1. */
export function word(name, values = {}) {
  const entry = LANGUAGES[language].words[name];
  const text = Array.isArray(entry) ? entry[values.count === 1 ? 0 : 1] : entry;
  return text.replace(/\{(\w+)\}/g, (_, key) => (typeof values[key] === "number" ? number(values[key]) : values[key]));
}

/** For names that the server may add to, such as readers and presets. */
export const named = (group, name) => (hasWord(`${group}.${name}`) ? word(`${group}.${name}`) : name);

export function switchLanguage() {
  language = language === "en" ? "zh" : "en";
  persistent.set("language", language);
}

export function translatePage() {
  document.documentElement.lang = LANGUAGES[language].tag;
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = word(node.dataset.word);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = word(node.dataset.label);
  for (const node of document.querySelectorAll("[data-example]")) node.placeholder = word("example", node.dataset);
  for (const node of document.querySelectorAll("[data-placeholder]")) node.placeholder = word(node.dataset.placeholder);
  document.getElementById("language").lang = LANGUAGES[language === "en" ? "zh" : "en"].tag;
}

export const number = (value, options) => value.toLocaleString(LANGUAGES[language].tag, options);
export const percent = (share) => number(share, { style: "percent" });
export const day = (date, options) => date.toLocaleDateString(LANGUAGES[language].tag, { timeZone: "UTC", ...options });
export const tokensOf = (usage) => usage.input_tokens + usage.output_tokens;
export const tokens = (usage) => word("tokens", { count: tokensOf(usage) });

export function money(cost, currency) {
  const places = cost ? SMALL_AMOUNT_DIGITS - 1 - Math.floor(Math.log10(Math.abs(cost))) : 0;
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: Math.max(places, 2) };
  return `${number(cost, digits)}\u00a0${currency ?? ""}`.trim();
}

/** Money where there is a price, and else tokens. */
export const amount = (usage) => (usage.cost ? money(usage.cost, usage.currency) : tokens(usage));

export function sumOf(usages) {
  const sum = (name) => usages.reduce((total, usage) => total + usage[name], 0);
  const currency = usages.find((usage) => usage.currency)?.currency;
  return { input_tokens: sum("input_tokens"), output_tokens: sum("output_tokens"), cost: sum("cost"), currency };
}
