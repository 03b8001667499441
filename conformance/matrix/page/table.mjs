// Draws the table and its legend, and moves the focus within it.

import { byId, element, withCode } from "./dom.mjs";
import { cellSummary, cellTitle, entries, tally } from "./view.mjs";
import { BADGES, KINDS, MARKS } from "./wording.mjs";

/** @import { Column, Row, View } from "./view.mjs" */

/** The least widths, in rem, of a column and of the rows' headings with the page's margins. */
const [COLUMN_WIDTH, HEADING_WIDTH] = [5, 10];
const PAGE_ROWS = 10;

const table = /** @type {HTMLTableElement} */ (byId("matrix"));
const cellButtons = () => [...table.querySelectorAll("button")];
/** @type {MediaQueryList | undefined} */
let tooNarrow;

/** @type {(view: View, open: (row: Row, column: Column) => void) => void} */
export function drawTable(view, open) {
  const { kind, columns, sections } = view;
  /** @type {(scope: string, name: string, note?: string) => HTMLElement} */
  const heading = (scope, name, note) => element("th", { scope }, name, ...(note ? [" ", element("small", {}, note)] : []));
  /** @type {(row: Row) => HTMLElement} */
  const line = (row) => element("tr", {}, heading("row", row.label, row.note), ...columns.map((column) => cell(row, column, open)));
  const bodies = sections
    .filter(({ rows }) => rows.length)
    .map(({ heading: text, rows }) => {
      const head = text ? [element("tr", {}, element("th", { scope: "rowgroup", colSpan: columns.length + 1 }, text))] : [];
      return element("tbody", { className: text ? "" : "total" }, ...head, ...rows.map(line));
    });
  const corner = kind === "written" ? "Writer" : `Stores ${KINDS[kind].scale.unit}`;
  const heads = [heading("col", corner), ...columns.map(({ name, note }) => heading("col", name, note))];
  table.replaceChildren(element("thead", {}, element("tr", {}, ...heads)), ...bodies);
  table.hidden = !bodies.length;
  table.classList.toggle("written", kind === "written");
  table.querySelector("button")?.setAttribute("tabindex", "0");
  fitColumns(columns.length);
  drawLegend(view);
}

/** Where the columns do not fit, each row wraps and its cells name themselves, so none is ever out of sight. */
function fitColumns(/** @type {number} */ count) {
  if (tooNarrow) tooNarrow.onchange = null;
  tooNarrow = matchMedia(`(width < ${count * COLUMN_WIDTH + HEADING_WIDTH}rem)`);
  const fit = () => table.classList.toggle("wrapped", tooNarrow?.matches);
  tooNarrow.onchange = fit;
  fit();
}

/** @type {(row: Row, column: Column, open: (row: Row, column: Column) => void) => HTMLElement} */
function cell(row, column, open) {
  const all = entries(row, column);
  const { groups, passed, total } = tally(all);
  const bar = groups
    .filter(([mark]) => mark !== "uncounted")
    .map(([mark, some]) => element("span", { className: mark, style: `flex: ${some.length}` }));
  const badges = groups
    .filter(([mark]) => BADGES[mark])
    .map(([mark, some]) => element("span", { className: `badge ${mark}` }, `${some.length} ${BADGES[mark]}`));
  const score = total ? `${passed}/${total}` : "–";
  const spoken = total ? `${score} ${column.scale.unit}` : "cannot be told";
  const button = element(
    "button",
    { tabIndex: -1, ariaLabel: `${cellTitle(row, column)}: ${spoken}. ${cellSummary(all, column)}`, onclick: () => open(row, column) },
    element("span", { className: "name" }, column.label),
    element("span", { className: passed ? "score" : "score none" }, score),
    element("span", { className: "bar" }, ...bar.reverse()),
    ...badges,
  );
  Object.assign(button.dataset, { row: row.id, column: column.id });
  return element("td", {}, button);
}

/** @type {(view: View) => void} */
function drawLegend({ kind, columns }) {
  const { about, count, dash } = KINDS[kind];
  const keys = MARKS.filter((mark) => table.querySelector(`.bar .${mark}`))
    .reverse()
    .map((mark) => {
      const labels = new Set(columns.flatMap(({ scale }) => scale.marks[mark] ?? []));
      return element("li", { className: `key ${mark}` }, [...labels].join(" / "));
    });
  byId("explanation").replaceChildren(...withCode(`${about} ${count}`));
  byId("legend").replaceChildren(...keys, element("li", {}, element("b", {}, "–"), ` ${dash}`));
  byId("no-rows").hidden = !table.hidden;
}

/** @type {(row: string | undefined, column: string | undefined) => void} */
export function focusCell(row, column) {
  cellButtons().find(({ dataset }) => dataset.row === row && dataset.column === column)?.focus();
}

// The table is one stop for the Tab key, and these keys move within it.
table.addEventListener("keydown", (event) => {
  const buttons = cellButtons();
  const width = table.rows[0].cells.length - 1;
  const at = buttons.findIndex((button) => button === event.target);
  const [column, above, below] = [at % width, Math.floor(at / width), Math.floor((buttons.length - 1 - at) / width)];
  /** @type {Record<string, number>} */
  const steps = {
    ArrowUp: -width,
    ArrowDown: width,
    ArrowLeft: column > 0 ? -1 : 0,
    ArrowRight: column < width - 1 ? 1 : 0,
    PageUp: -width * Math.min(above, PAGE_ROWS),
    PageDown: width * Math.min(below, PAGE_ROWS),
    Home: event.ctrlKey ? -at : -column,
    End: event.ctrlKey ? buttons.length - 1 - at : width - 1 - column,
  };
  if (at < 0 || !(event.key in steps) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const next = buttons[at + steps[event.key]];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
});

table.addEventListener("focusin", ({ target }) => {
  table.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  /** @type {HTMLElement} */ (target).tabIndex = 0;
});
