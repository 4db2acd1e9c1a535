// Bar charts of plain elements, so that they reflow with the screen. A bar has a label, and what was spent of `full`.

import { element, isolated } from "./dom.js";
import { word } from "./words.js";

const AXIS_LABELS = 4;

/** The next round number. Its half is round too. */
function ceilingOf(bars) {
  const most = Math.max(...bars.flatMap((bar) => [bar.spent, bar.full])) || 1;
  const power = 10 ** Math.floor(Math.log10(most));
  return [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= most) * power;
}

function track(bar, ceiling) {
  const parts = ["full", "spent"].map((name) => {
    const part = element("i", { class: bar[name] ? name : "" });
    part.style.setProperty("--share", bar[name] / ceiling);
    return part;
  });
  return element("div", { class: "track" }, parts);
}

export function legend() {
  const entry = (name, label) => element("span", {}, element("i", { class: name }), word(label));
  return element("p", { class: "chart-legend" }, entry("spent", "spentTitle"), entry("full", "wholePages"));
}

/** Over time. `written` puts an amount into words. */
export function columns(bars, written) {
  const ceiling = ceilingOf(bars);
  const unread = (name, labels) =>
    element("div", { class: name, "aria-hidden": true }, ...labels.map((label) => element("span", {}, label)));
  const column = (bar) => {
    const told = word("barTold", { label: bar.label, spent: written(bar.spent), full: written(bar.full) });
    const meaning = bar.spent || bar.full ? { role: "img", "aria-label": told, title: told } : {};
    return element("div", meaning, track(bar, ceiling));
  };
  const places = Array.from({ length: AXIS_LABELS }, (_, step) => (step * (bars.length - 1)) / (AXIS_LABELS - 1));
  const dates = places.map((place) => bars[Math.round(place)].label);
  const plot = element("div", { class: "plot" }, bars.map(column));
  const scale = unread("scale", [ceiling, ceiling / 2, 0].map(written));
  return element("div", { class: "columns" }, scale, plot, unread("dates", dates));
}

/** A table with a bar in each row. A bar's `cells` stand under `headings`, after the first, which is the label's. */
export function barTable(bars, headings) {
  const ceiling = ceilingOf(bars);
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  const row = (bar) => {
    const label = element("th", { scope: "row" }, isolated(bar.label), track(bar, ceiling));
    return element("tr", {}, label, ...bar.cells.map((cell) => element("td", {}, cell)));
  };
  return element("table", { class: "bars" }, element("thead", {}, head), element("tbody", {}, bars.map(row)));
}
