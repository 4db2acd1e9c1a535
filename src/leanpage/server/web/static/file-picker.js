// Files and folders, dropped anywhere or chosen.

import { byId } from "./dom.js";
import { complain } from "./errors.js";

/** `take` is given the files, each with its name, and the number of those in folders that are no documents. */
export function acceptFiles(endings, take) {
  function offer(found) {
    const isInFolder = ({ name }) => name.includes("/");
    const shown = found.filter((one) => !isInFolder(one) || !/\/(\.|~\$)/.test(one.name));
    const files = shown.filter(
      (one) => !isInFolder(one) || endings.some((end) => one.name.toLowerCase().endsWith(end)),
    );
    files.sort((one, other) => one.name.localeCompare(other.name, undefined, { numeric: true }));
    take(files, shown.length - files.length);
  }

  for (const [button, picker] of [
    ["choose", "picker"],
    ["choose-folder", "folder-picker"],
  ]) {
    byId(button).onclick = () => byId(picker).click();
    byId(picker).onchange = ({ target }) => {
      offer([...target.files].map((file) => ({ file, name: file.webkitRelativePath || file.name })));
      target.value = "";
    };
  }
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const mark = (isOver) => document.body.classList.toggle("dragging", isOver);
  document.ondragleave = () => mark(false);
  document.ondragover = (event) => {
    if (hasFiles(event)) event.preventDefault();
    mark(hasFiles(event));
  };
  document.ondrop = (event) => {
    mark(false);
    if (!hasFiles(event)) return;
    event.preventDefault();
    // The items can be read only during the event.
    const found = [...event.dataTransfer.items].filter((item) => item.kind === "file").map(filesOf);
    Promise.all(found).then((lists) => offer(lists.flat()), complain);
  };
}

function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesIn(entry) : [{ file, name: file.name }];
}

async function filesIn(folder) {
  const reader = folder.createReader();
  const found = [];
  // A reader gives a hundred entries at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const entry of some) {
      if (entry.isDirectory) found.push(...(await filesIn(entry)));
      else found.push({ file: await new Promise((...ends) => entry.file(...ends)), name: entry.fullPath.slice(1) });
    }
  }
  return found;
}
