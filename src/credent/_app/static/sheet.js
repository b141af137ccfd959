// A campaign's results, saved as they are typed or pasted.

import { oneAtATime, post, pendingSaves, showError } from "./requests.js";

const RETRY_MS = 2000;
const unsaved = new Set();
const status = document.getElementById("saved") ?? {};
const tables = document.querySelectorAll("[data-cells]");
let saving = null;

const save = oneAtATime(async () => {
  const fields = [...unsaved];
  const cells = fields.map(({ dataset, value }) => [Number(dataset.row), dataset.name, value]);
  try {
    const { ambiguity } = await post(tables[0].dataset.cells, { cells }, { keepalive: cells.length < 200 });
    fields.forEach((field, i) => field.value === cells[i][2] && unsaved.delete(field));
    status.textContent = unsaved.size ? "Saving…" : "Saved";
    showError(ambiguity);
  } catch (error) {
    status.textContent = "Not saved";
    setTimeout(save, RETRY_MS);
    throw new Error(`Your last entries are not saved, so keep this tab open. ${error.message}`);
  }
});

function changed(...fields) {
  fields.forEach((field) => unsaved.add(field));
  status.textContent = "Saving…";
  saving = save();
}

for (const table of tables) {
  const grid = [...table.tBodies].map((body) => [...body.querySelectorAll("input")]);
  const placeOf = (field) => {
    const row = grid.findIndex((fields) => fields.includes(field));
    return [row, grid[row].indexOf(field)];
  };
  table.addEventListener("input", ({ target }) => changed(target));
  table.addEventListener("keydown", (event) => {
    const step = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const [row, column] = placeOf(event.target);
    event.preventDefault();
    grid[row + step]?.[column].focus();
    grid[row + step]?.[column].select();
  });
  // A block from a spreadsheet has tabs between its cells, and fills from the cell in focus.
  table.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain").replace(/\r?\n$/, "");
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    const [row, column] = placeOf(event.target);
    const lines = text.split(/\r?\n/).map((line) => line.split("\t"));
    if (lines.some((cells, i) => !grid[row + i]?.[column + cells.length - 1])) {
      return showError(`${lines.length} rows of ${lines[0].length} cells do not fit from here. Nothing was pasted.`);
    }
    const pairs = lines.flatMap((cells, i) => cells.map((cell, j) => [grid[row + i][column + j], cell]));
    for (const [field, cell] of pairs) field.value = cell.trim();
    changed(...pairs.map(([field]) => field));
  });
}

pendingSaves.push(() => saving);
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
