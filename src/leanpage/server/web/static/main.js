// Starts the page, and switches between its views and languages.

import { get } from "./api.js";
import { byId, complain } from "./dom.js";
import { Fields } from "./fields.js";
import { forgetKey } from "./key.js";
import { Overview } from "./overview.js";
import { Reading } from "./reading.js";
import { Shelf } from "./shelf.js";
import { drawSpending } from "./spending.js";
import { switchLanguage, translatePage, word } from "./words.js";

function showView() {
  const view = location.hash === "#spending" ? "spending" : "documents";
  for (const name of ["documents", "spending"]) {
    byId(`${name}-view`).hidden = name !== view;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === view ? "page" : null;
  }
  document.title = `${word(view)} · leanpage`;
  if (view === "spending") drawSpending();
}

async function start() {
  const info = await get("/v1/info");
  const shelf = new Shelf(info, drawShown);
  const [overview, reading, fields] = [new Overview(shelf), new Reading(), new Fields(shelf)];

  function drawShown() {
    overview.draw();
    reading.draw(shelf.shown);
    fields.draw();
  }

  function drawAll() {
    shelf.draw();
    reading.drawWords();
    fields.drawWords();
    drawShown();
    showView();
  }

  byId("forget-key").hidden = !info.key;
  byId("forget-key").onclick = forgetKey;
  byId("language").addEventListener("click", drawAll);
  window.onhashchange = showView;
  drawAll();
  await shelf.restore();
}

translatePage();
byId("language").onclick = () => {
  switchLanguage();
  translatePage();
};
start().catch(complain);
