// Starts the page, and switches between its views and languages.

import { get } from "./api.js";
import { Batch } from "./batch.js";
import { byId, fill } from "./dom.js";
import { complain } from "./errors.js";
import { FileView } from "./file.js";
import { acceptFiles } from "./file-picker.js";
import { forgetKey, keyWorked } from "./key.js";
import { Options } from "./options.js";
import { BatchControls } from "./batch-controls.js";
import { drawSpending } from "./spending.js";
import { Table } from "./table.js";
import { switchLanguage, translatePage, word } from "./words.js";

const MEGABYTE = 1e6;

async function start() {
  const info = await get("/v1/info");
  keyWorked();
  const batch = await Batch.open(info);
  const [options, table] = [new Options(batch, info), new Table(batch)];
  const [controls, file] = [new BatchControls(batch, options, table), new FileView(batch, table)];

  function showView() {
    const [, name, id] = location.hash.match(/^#(spending|file)(?:\/(.+))?$/) ?? [null, "documents"];
    for (const view of ["documents", "file", "spending"]) byId(`${view}-view`).hidden = view !== name;
    const section = name === "spending" ? name : "documents";
    for (const link of document.querySelectorAll("nav a"))
      link.ariaCurrent = link.hash === `#${section}` ? "page" : null;
    document.title = `${word(section)} · leanpage`;
    const left = file.id;
    file.show(id ?? null);
    if (name === "spending") drawSpending();
    if (name === "documents" && left) table.focusOn(left);
  }

  function drawWords() {
    byId("limits").textContent = word("limits", { size: info.max_upload_bytes / MEGABYTE, hours: info.keep_hours });
    for (const part of [options, table, controls, file]) part.drawWords();
    showView();
  }

  batch.onChange = () => [options, table, controls, file].forEach((part) => part.draw());
  acceptFiles(info.endings, (files, skipped) => {
    location.hash = "documents";
    controls.skipped = skipped;
    options.saved().finally(() => batch.add(files));
  });
  byId("forget-key").hidden = !info.key;
  byId("forget-key").onclick = forgetKey;
  byId("language").addEventListener("click", drawWords);
  window.onhashchange = () => {
    fill(byId("trouble"));
    showView();
  };
  window.onbeforeunload = (event) => void (batch.isUploading && event.preventDefault());
  drawWords();
}

translatePage();
byId("language").onclick = () => {
  switchLanguage();
  translatePage();
  fill(byId("trouble"));
};
start().catch(complain);
