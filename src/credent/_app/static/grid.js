// The table's keys and pasting, as in a spreadsheet.

import { perform } from "./actions.js";
import { settled } from "./fields.js";
import { revision } from "./page.js";
import { inProject } from "./requests.js";

const cellsOf = (row) => [...row.querySelectorAll(".cell")];

function placeOf(cell) {
  const rows = [...cell.closest(".grid").tBodies];
  const own = cell.closest("tbody");
  return { rows, row: rows.indexOf(own), column: cellsOf(own).indexOf(cell) };
}

/** Left and right move within the text, until they reach its end. */
function stepOf({ key, shiftKey, target: { selectionStart, selectionEnd, value } }) {
  const isAllSelected = selectionEnd - selectionStart === value.length;
  if (key === "Enter") return [shiftKey ? -1 : 1, 0];
  if (shiftKey) return null;
  if (key === "ArrowLeft" && (isAllSelected || selectionEnd === 0)) return [0, -1];
  if (key === "ArrowRight" && (isAllSelected || selectionStart === value.length)) return [0, 1];
  return { ArrowUp: [-1, 0], ArrowDown: [1, 0] }[key];
}

addEventListener("keydown", (event) => {
  const step = event.target.matches(".cell") && !event.isComposing && stepOf(event);
  if (!step) return;
  const { rows, row, column } = placeOf(event.target);
  const next = rows[row + step[0]] && cellsOf(rows[row + step[0]])[column + step[1]];
  event.preventDefault();
  next?.focus();
  next?.select();
});

addEventListener("paste", async (event) => {
  const text = event.clipboardData.getData("text/plain");
  if (!event.target.matches?.(".cell") || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  const { rows, row, column } = placeOf(event.target);
  const block = {
    text,
    rows: rows.slice(row).map((each) => Number(each.dataset.row)),
    columns: cellsOf(rows[row])
      .slice(column)
      .map((cell) => Number(cell.dataset.field.split(" ")[2])),
    seen: revision(),
    can_extend: "canExtend" in event.target.closest(".grid").dataset,
  };
  await settled();
  perform(inProject("paste"), block);
});
