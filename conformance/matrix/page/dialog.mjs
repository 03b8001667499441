// Lists the cases of the open cell.

import { byId, element, withCode } from "./dom.mjs";
import { report } from "./report.mjs";
import { cellSummary, cellTitle, entries, tally } from "./view.mjs";

/**
 * @import { Data } from "../types.js"
 * @import { Column, Entry, Row } from "./view.mjs"
 */

export const dialog = /** @type {HTMLDialogElement} */ (byId("cell"));

/** @type {(data: Data, row: Row, column: Column, toggled: (id: string, open: boolean) => void) => void} */
export function drawDialog(data, row, column, toggled) {
  /** @type {(entry: Entry) => HTMLElement} */
  const item = (entry) => {
    const { id, about } = entry.found;
    const details = element("details", {}, element("summary", {}, element("code", {}, id), element("span", {}, ...withCode(about))));
    details.dataset.case = id;
    details.ontoggle = () => {
      // A cell can hold a thousand cases, so each is filled in when it is first opened.
      if (details.children.length === 1) details.append(element("div", {}, ...report(data, entry, column)));
      if (details.isConnected) toggled(id, details.open);
    };
    return details;
  };
  const all = entries(row, column);
  byId("cell-title").textContent = cellTitle(row, column);
  byId("cell-summary").textContent = cellSummary(all, column);
  byId("cases").replaceChildren(
    ...tally(all).groups.flatMap(([mark, some]) => [
      element("h3", { className: `key ${mark}` }, `${column.scale.marks[mark]} (${some.length})`),
      ...some.map(item),
    ]),
  );
}

/** @type {(ids: string[]) => void} */
export function showDialog(ids) {
  for (const details of dialog.querySelectorAll("details")) details.open = ids.includes(details.dataset.case ?? "");
  if (dialog.open) return;
  dialog.showModal();
  byId("cases").scrollTop = 0;
  dialog.querySelector("details[open]:not(:first-of-type)")?.scrollIntoView();
}

// A click on the backdrop is a click on the dialog, to the left of its box.
dialog.addEventListener("click", (event) => {
  if (event.target === dialog && event.offsetX < 0) dialog.close();
});
