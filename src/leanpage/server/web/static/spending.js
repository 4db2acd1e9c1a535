// What was spent, from the ledger: totals, a chart over time, and the dearest groups and pages.

import { get } from "./api.js";
import { barTable, columns, legend } from "./charts.js";
import { byId, element, fill, notice, tile } from "./dom.js";
import { errorNotice } from "./errors.js";
import { day, money, number, percent, tokens, tokensOf, word } from "./words.js";

const DAY_MS = 86_400_000;
const MOST_DAILY_BARS = 90; // beyond it, a bar is a month
const MOST_GROUPS = 30;

let control = new AbortController();

export async function drawSpending() {
  const form = byId("spending-choices");
  form.onchange = drawSpending;
  control.abort();
  const { signal } = (control = new AbortController());
  const [count, by] = [Number(form.elements.days.value), form.elements.by.value];
  const dates = Array.from({ length: count }, (_, step) => new Date(Date.now() - (count - 1 - step) * DAY_MS));
  const report = (grouping) => get(`/v1/spending?by=${grouping}&since=${keyOf(dates[0])}`, signal);
  try {
    const [daily, grouped] = await Promise.all([report("day"), report(by)]);
    fill(
      byId("report"),
      !daily.totals.length && element("p", { class: "empty" }, word("nothingYet")),
      daily.totals.length > 1 && notice("plain", null, word("currencies")),
      daily.totals.map((total) => inCurrency(total, dates, daily, grouped)),
    );
  } catch (error) {
    if (!signal.aborted) fill(byId("report"), errorNotice(error));
  }
}

const keyOf = (date) => date.toISOString().slice(0, 10); // the ledger's days are those of UTC

/** Amounts are money where the ledger has any, and else tokens. */
function inCurrency(total, dates, daily, grouped) {
  const { currency } = total.usage;
  const valueOf = currency ? (usage) => usage.cost : tokensOf;
  const written = currency ? (value) => money(value, currency) : (count) => word("tokens", { count });
  const ours = (rows) => rows.filter((row) => row.usage.currency === currency);
  const barOf = (row, label, counts) => {
    const [spent, full] = [valueOf(row.usage), row.full ? valueOf(row.full) : 0];
    return { label, spent, full, cells: [...counts.map((count) => number(count)), written(spent)] };
  };
  const groups = ours(grouped.groups).map((row) => barOf(row, row.key || word("unnamed"), [row.pages, row.calls]));
  const pageOf = (row) => (row.page ? `${row.file} · ${word("page", { number: row.page })}` : row.file);
  const pages = ours(daily.dearest_pages).map((row) => barOf(row, pageOf(row), [row.calls]));
  const headings = (...names) => names.map((name) => word(name));
  const unshown = groups.length - MOST_GROUPS;
  const groupCard = card(
    word(`per.${grouped.by}`),
    barTable(groups.slice(0, MOST_GROUPS), headings(`by.${grouped.by}`, "pagesTitle", "calls", "spentTitle")),
    unshown > 0 && element("p", { class: "hint" }, word("andMore", { count: unshown })),
  );
  const pageCard = pages.length && card(word("dearest"), barTable(pages, headings("by.page", "calls", "spentTitle")));
  return [
    tilesOf(total, valueOf, written),
    card(word("overTime"), legend(), columns(overTime(dates, ours(daily.groups), valueOf), written)),
    element("div", { class: "cards" }, groupCard, pageCard),
  ];
}

const card = (title, ...parts) => element("section", { class: "card" }, element("h3", {}, title), parts);

function tilesOf(total, valueOf, written) {
  const { usage, saved_against_full: saved, cache_hit_rate: hitRate } = total;
  const hits = hitRate != null && word("hitRate", { share: percent(hitRate) });
  const saving = saved && valueOf(saved); // less than nothing if, say, the gateway was used a lot
  const against = word("againstFull", { amount: written(valueOf(total.full)) });
  return element(
    "dl",
    { class: "tiles" },
    tile(word("spentTitle"), written(valueOf(usage)), usage.currency && tokens(usage)),
    saved && tile(word(saving < 0 ? "overFull" : "savedTitle"), written(Math.abs(saving)), against),
    tile(word("savedByCache"), written(valueOf(total.saved_by_cache)), hits),
    tile(word("pagesTitle"), number(total.pages), word("callCount", { count: total.calls })),
  );
}

/** Days without spending keep their place. */
function overTime(dates, rows, valueOf) {
  const isMonthly = dates.length > MOST_DAILY_BARS;
  const length = (isMonthly ? "YYYY-MM" : "YYYY-MM-DD").length;
  const style = { month: "short", [isMonthly ? "year" : "day"]: "numeric" };
  const emptyBar = (date) => ({ label: day(date, style), spent: 0, full: 0 });
  const bars = new Map(dates.map((date) => [keyOf(date).slice(0, length), emptyBar(date)]));
  for (const row of rows) {
    const key = row.key.slice(0, length);
    if (!bars.has(key)) bars.set(key, emptyBar(new Date(row.key))); // clocks may differ
    bars.get(key).spent += valueOf(row.usage);
    bars.get(key).full += valueOf(row.full);
  }
  return [...bars.values()];
}
