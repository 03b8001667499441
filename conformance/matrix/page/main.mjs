// Each control changes the address, and the page is drawn from the address.

import { readAddress, writeAddress } from "./address.mjs";
import { countStores, drawAnswer } from "./answer.mjs";
import { dialog, drawDialog, showDialog } from "./dialog.mjs";
import { byId, element } from "./dom.mjs";
import { questionParser } from "./search.mjs";
import { drawTable, focusCell } from "./table.mjs";
import { casesOf, chooseView, entries, tally } from "./view.mjs";
import { KINDS } from "./wording.mjs";

/**
 * @import { Data, Kind } from "../types.js"
 * @import { State } from "./address.mjs"
 * @import { Question } from "./search.mjs"
 * @import { Column, Row } from "./view.mjs"
 */

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);
const parseQuestion = questionParser(data);
const form = /** @type {HTMLFormElement} */ (byId("filters"));
const searchBox = /** @type {HTMLInputElement} */ (form.search);
const readerBoxes = data.readers.map(({ id }) => element("input", { type: "checkbox", name: "show", value: id }));
const tabs = /** @type {Kind[]} */ (Object.keys(KINDS)).map((kind) => ({ kind, count: element("small", {}) }));

/** What is on the screen. A part is drawn again only if it changes, so it keeps its focus and its place. */
const drawn = { filters: "", cell: "" };
/** Whether the last step is a search that is still being typed. */
let typing = false;

/** @type {(changes: Partial<State>, sameStep?: boolean) => void} */
function go(changes, sameStep = false) {
  writeAddress(changes, sameStep);
  draw();
}

function draw() {
  typing = false;
  const state = readAddress();
  // An old link may name a reader that is gone.
  state.show = state.show.filter((id) => data.readers.some((reader) => reader.id === id));
  const question = parseQuestion(state.search);
  const view = chooseView(data, state, question);
  const filters = JSON.stringify([state.kind, state.search, state.format, state.rows, state.show]);
  if (filters !== drawn.filters) {
    const focused = /** @type {HTMLElement | null} */ (document.activeElement)?.dataset;
    drawFilters(state, question);
    drawAnswer(data, question, view);
    drawTable(view, openCell);
    focusCell(focused?.row, focused?.column);
  }
  const row = view.sections.flatMap(({ rows }) => rows).find(({ id }) => id === state.row);
  const column = view.columns.find(({ id }) => id === state.column);
  const cell = JSON.stringify([filters, state.row, state.column]);
  if (row && column) {
    if (cell !== drawn.cell) {
      // The dialog gives the focus back to where it was, also when an address opened it.
      focusCell(row.id, column.id);
      drawDialog(data, row, column, toggleCase);
    }
    showDialog(state.case);
  } else dialog.close();
  Object.assign(drawn, { filters, cell });
}

/** @type {(state: State, question: Question) => void} */
function drawFilters(state, { terms, readers }) {
  for (const name of /** @type {const} */ (["kind", "search", "format", "rows"])) {
    if (form[name].value !== state[name]) form[name].value = state[name];
  }
  const shown = readers.length ? readers : state.show;
  for (const box of readerBoxes) box.checked = !shown.length || shown.includes(box.value);
  // A search that names readers has chosen them, and the last one stays.
  const last = readerBoxes.filter(({ checked }) => checked).length === 1;
  for (const box of readerBoxes) box.disabled = readers.length > 0 || (last && box.checked);
  for (const { kind, count } of tabs) count.textContent = String(countStores(casesOf(data, kind, state.format, terms)));
}

/** @type {(row: Row, column: Column) => void} It opens at its worst case. */
function openCell(row, column) {
  const [, [worst]] = tally(entries(row, column)).groups[0];
  go({ row: row.id, column: column.id, case: [worst.found.id] });
}

/** @type {(id: string, open: boolean) => void} */
function toggleCase(id, open) {
  const ids = readAddress().case;
  if (dialog.open && open !== ids.includes(id)) go({ case: open ? [...ids, id] : ids.filter((other) => other !== id) });
}

/** A question about writers or damage turns to that tab, and back when it no longer is. */
function search() {
  const state = readAddress();
  const [before, now] = [parseQuestion(state.search).kind, parseQuestion(searchBox.value).kind];
  go({ search: searchBox.value, kind: now === before ? state.kind : (now ?? "valid") }, typing);
  typing = true;
}

byId("kinds").append(
  ...tabs.map(({ kind, count }) =>
    element("label", {}, element("input", { type: "radio", name: "kind", value: kind }), element("span", {}, `${KINDS[kind].tab} `, count)),
  ),
);
byId("readers").append(...data.readers.map(({ label }, at) => element("label", {}, readerBoxes[at], label)));

form.addEventListener("input", (event) => {
  const { name, value } = /** @type {HTMLInputElement} */ (event.target);
  const checked = readerBoxes.filter((box) => box.checked).map((box) => box.value);
  if (name === "search") search();
  else if (name === "show") go({ show: checked.length < readerBoxes.length ? checked : [] });
  else go({ [name]: value });
});
// A search is one step. It ends with Enter, with leaving the box, or with typing over all of it.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  typing = false;
});
searchBox.onblur = () => (typing = false);
searchBox.onbeforeinput = () => {
  if (searchBox.value && searchBox.selectionStart === 0 && searchBox.selectionEnd === searchBox.value.length) typing = false;
};
dialog.onclose = () => {
  if (!dialog.open && readAddress().row) go({ row: "", column: "", case: [] });
};
window.onpopstate = draw;
draw();
