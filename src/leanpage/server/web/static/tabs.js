// Tabs, which the arrow keys move among.

import { byId } from "./dom.js";

export class Tabs {
  #tabs;
  #onChoice;

  constructor(list, onChoice) {
    [this.#tabs, this.#onChoice] = [[...list.children], onChoice];
    for (const tab of this.#tabs) {
      tab.onclick = () => this.choose(tab);
      tab.onkeydown = ({ key }) => {
        const [step, shown] = [{ ArrowLeft: -1, ArrowRight: 1 }[key], this.#tabs.filter((one) => !one.hidden)];
        if (!step) return;
        const next = shown.at((shown.indexOf(tab) + step) % shown.length);
        this.choose(next);
        next.focus();
      };
    }
  }

  choose(chosen) {
    for (const tab of this.#tabs) {
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
    this.#onChoice();
  }
}
