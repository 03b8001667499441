// The page's behaviour. Text from cases and implementations only ever becomes text nodes.

/**
 * @import { Case, Data, Kind, Mark, Result } from "../data.mjs"
 * @typedef {{feature: string, cases: Case[]}} Row The empty feature is every store.
 * @typedef {Result & {found: Case}} Entry
 */

/** @type {Record<Mark, string>} Worst first. */
const READING = {
  wrong: "Wrong values, without an error",
  crashed: "Crashed or hung",
  misdescribed: "Right values, wrong metadata",
  accepted: "Accepted",
  refused: "Refused with an error",
  passed: "Read correctly",
  uncounted: "Not counted",
};
const REFUSING = { ...READING, accepted: "Read without an error", passed: "Refused with an error" };

/** @type {Record<Kind, {labels: Record<Mark, string>, explanation: string}>} */
const KINDS = {
  valid: {
    labels: READING,
    explanation: "Each of these has one right answer. Extensions are optional, so a refusal is often a missing feature and no fault.",
  },
  deviating: {
    labels: READING,
    explanation: "Real writers produce these, against the rules but with a clear intent. The specifications do not say how to read them, so nothing here counts against a reader.",
  },
  invalid: {
    labels: REFUSING,
    explanation: "Each has one fault in its metadata. The specifications seldom oblige a reader to notice, so this measures strictness.",
  },
  damaged: {
    labels: REFUSING,
    explanation: "Each has a damaged chunk. A reader that does not notice returns values that may not be the ones written.",
  },
};

/** @type {Record<string, string>} In the order of the rows. */
const GROUPS = {
  format: "Formats",
  codec: "Codecs",
  sharding: "Sharding",
  blosc: "Blosc",
  type: "Data types",
  endian: "Byte order",
  fill: "Fill values",
  order: "Element order",
  grid: "Chunk grids",
  keys: "Chunk keys",
  chunks: "Chunks",
  shape: "Shapes",
  store: "Stores",
};

/** @type {Partial<Record<Mark, string>>} The marks that a cell spells out. */
const BADGES = { wrong: "wrong", crashed: "crash" };
const MARKS = /** @type {Mark[]} */ (Object.keys(READING));

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {Data} */
const data = JSON.parse(byId("data").textContent);
const filters = /** @type {HTMLFormElement} */ (byId("filters"));
const table = /** @type {HTMLTableElement} */ (byId("matrix"));
const dialog = /** @type {HTMLDialogElement} */ (byId("cell"));
const kind = () => /** @type {Kind} */ (filters.kind.value);

/** @type {(tag: string, properties: object, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(text: string) => (Node | string)[]} */
const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** A cell's cases. A refusal that another feature explains says nothing about this row's. */
function entries(/** @type {Row} */ { feature, cases }, /** @type {number} */ column) {
  return cases.map((found) => {
    const result = found.results[column];
    const lacks = data.implementations[column].lacks[found.format] ?? [];
    const lacking = found.features.filter((other) => lacks.includes(other));
    const cause = lacking.find((other) => other.startsWith("format:")) ?? (lacking.includes(feature) ? undefined : lacking[0]);
    if (result.mark !== "refused" || !cause || !feature || feature.startsWith("format:")) return { ...result, found };
    return /** @type {Entry} */ ({ mark: "uncounted", detail: `It reads no ${found.format} store that has ${cause}.`, found });
  });
}

/** @type {(all: Entry[]) => [Mark, Entry[]][]} */
const byMark = (all) =>
  MARKS.map((mark) => /** @type {[Mark, Entry[]]} */ ([mark, all.filter((entry) => entry.mark === mark)])).filter(
    ([, some]) => some.length,
  );

/** @type {(all: Entry[]) => string} */
const inWords = (all) =>
  byMark(all)
    .map(([mark, some]) => `${KINDS[kind()].labels[mark]}: ${some.length}.`)
    .join(" ");

/** @type {(row: Row, column: number) => string} */
function title({ feature }, column) {
  const { name, version } = data.implementations[column];
  return `${name} ${version} · ${feature || "all stores"}`;
}

/** @type {(row: Row, column: number) => HTMLElement} */
function cell(row, column) {
  const all = entries(row, column);
  const counted = all.filter(({ mark }) => mark !== "uncounted");
  const passed = counted.filter(({ mark }) => mark === "passed").length;
  const bar = byMark(counted)
    .reverse()
    .map(([mark, some]) => element("span", { className: mark, style: `flex: ${some.length}` }));
  const badges = byMark(counted).flatMap(([mark, some]) =>
    BADGES[mark] ? element("span", { className: `badge ${mark}` }, `${some.length} ${BADGES[mark]}`) : [],
  );
  const score = counted.length ? `${passed}/${counted.length}` : "–";
  const button = element(
    "button",
    { tabIndex: -1, className: passed ? "" : "none", ariaLabel: `${title(row, column)}: ${score}. ${inWords(all)}` },
    element("span", { className: "score" }, score),
    element("span", { className: "bar" }, ...bar),
    ...badges,
  );
  button.onclick = () => openCell(row, column, all);
  return element("td", {}, button);
}

/** @type {(row: Row, column: number, all: Entry[]) => void} */
function openCell(row, column, all) {
  byId("cell-title").textContent = title(row, column);
  byId("cell-summary").textContent = inWords(all);
  const sections = byMark(all).flatMap(([mark, some]) => [
    element("h3", { className: `key ${mark}` }, `${KINDS[kind()].labels[mark]} (${some.length})`),
    ...some.map((entry) => caseDetails(entry, data.implementations[column].id)),
  ]);
  byId("cases").replaceChildren(...sections);
  dialog.querySelector("summary")?.click();
  dialog.showModal();
  dialog.scrollTop = 0;
}

/** @type {(entry: Entry, implementation: string) => HTMLElement} */
function caseDetails({ found, detail }, implementation) {
  const summary = element("summary", {}, element("code", {}, found.id), element("span", {}, ...withCode(found.about)));
  const body = element("div", {});
  /** @type {(heading: string, content: Node) => void} */
  const section = (heading, content) => body.append(element("h4", {}, heading), content);
  // A cell can hold a thousand cases, so each is filled in when it is first opened.
  const fill = () => {
    if (detail) section("What happened", element("pre", {}, detail));
    if (found.deviates) section("The deviation", element("p", {}, found.deviates));
    const peer = implementation === "zarrkit" ? "" : `--peer ${implementation} `;
    section("To reproduce", element("pre", { className: "command" }, `cargo xtask conformance ${peer}--verbose ${found.id}`));
    if (found.practice) section("Rests on a writer's practice", element("p", {}, found.practice));
    if (found.clauses.length) section("Clauses", element("ul", {}, ...found.clauses.map(clause)));
  };
  summary.addEventListener("click", fill, { once: true });
  return element("details", {}, summary, body);
}

/** @type {(id: string) => HTMLElement} */
function clause(id) {
  const { url, level, text } = data.clauses[id];
  const name = url.startsWith("https://") ? element("a", { href: url, target: "_blank" }, id) : id;
  return element("li", {}, name, ` (${level}) `, ...withCode(text));
}

/** @type {(cases: Case[], columns: number[]) => Row[]} */
function featureRows(cases, columns) {
  const search = filters.search.value.trim().toLowerCase();
  const wanted = filters.rows.value;
  /** @type {(entry: Entry) => boolean} */
  const isWanted = ({ mark }) => (wanted === "short" ? mark !== "passed" && mark !== "uncounted" : mark === wanted);
  return [...new Set(cases.flatMap(({ features }) => features))]
    .filter((feature) => feature.includes(search))
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((feature) => ({ feature, cases: cases.filter(({ features }) => features.includes(feature)) }))
    .filter((row) => !wanted || columns.some((column) => entries(row, column).some(isWanted)));
}

function draw() {
  const shown = new FormData(filters).getAll("show");
  const columns = data.implementations.flatMap(({ id }, column) => (shown.includes(id) ? column : []));
  const cases = data.cases.filter((found) => found.kind === kind() && ["", found.format].includes(filters.format.value));
  const rows = featureRows(cases, columns);

  /** @type {(label: string, row: Row) => HTMLElement} */
  const line = (label, row) =>
    element("tr", {}, element("th", { scope: "row" }, label), ...columns.map((column) => cell(row, column)));
  const heads = columns.map((column) => {
    const { name, version } = data.implementations[column];
    return element("th", { scope: "col" }, name, element("small", {}, version));
  });
  const groups = [...new Set([...Object.keys(GROUPS), ...rows.map(({ feature }) => feature.split(":")[0])])].flatMap((group) => {
    const members = rows.filter(({ feature }) => feature.startsWith(`${group}:`));
    const head = element("th", { scope: "rowgroup", colSpan: columns.length + 1 }, element("span", {}, GROUPS[group] ?? group));
    const lines = members.map((row) => line(row.feature.slice(group.length + 1), row));
    return lines.length ? element("tbody", {}, element("tr", {}, head), ...lines) : [];
  });
  table.replaceChildren(
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Feature"), ...heads)),
    element("tbody", { className: "total" }, line(`All ${kind()} stores`, { feature: "", cases })),
    ...groups,
  );
  table.querySelector("button")?.setAttribute("tabindex", "0");

  const { labels, explanation } = KINDS[kind()];
  const used = new Set(cases.flatMap(({ results }) => results.map(({ mark }) => mark)));
  const keys = MARKS.filter((mark) => used.has(mark) && mark !== "uncounted").reverse();
  byId("legend").replaceChildren(...keys.map((mark) => element("li", { className: `key ${mark}` }, labels[mark])));
  byId("explanation").textContent = explanation;
  byId("status").textContent = rows.length ? `Features: ${rows.length}. Stores: ${cases.length}.` : "No feature matches these filters.";
}

/** The table is one stop for the Tab key, and the arrow keys move within it. */
function move(/** @type {KeyboardEvent} */ event) {
  const buttons = [...table.querySelectorAll("button")];
  const width = table.rows[0].cells.length - 1;
  const at = buttons.findIndex((button) => button === event.target);
  const column = at % width;
  /** @type {Record<string, number>} */
  const steps = {
    ArrowUp: -width,
    ArrowDown: width,
    ArrowLeft: column > 0 ? -1 : 0,
    ArrowRight: column < width - 1 ? 1 : 0,
    Home: -column,
    End: width - 1 - column,
  };
  if (at < 0 || !(event.key in steps) || event.altKey || event.metaKey) return;
  event.preventDefault();
  buttons[at + steps[event.key]]?.focus();
}

/** The filters are kept in the address, so that a view can be shared. */
function restoreFilters() {
  const saved = new URLSearchParams(location.hash.slice(1));
  if (!Object.hasOwn(KINDS, saved.get("kind") ?? "")) return;
  for (const name of ["kind", "format", "rows", "search"]) filters[name].value = saved.get(name) ?? "";
  for (const box of byId("columns").querySelectorAll("input")) {
    box.checked = !saved.has("show") || saved.getAll("show").includes(box.value);
  }
}

byId("columns").append(
  ...data.implementations.map(({ id }) =>
    element("label", {}, element("input", { type: "checkbox", name: "show", value: id, checked: true }), id),
  ),
);
filters.addEventListener("submit", (event) => event.preventDefault());
filters.oninput = () => {
  history.replaceState(null, "", `#${new URLSearchParams(/** @type {any} */ (new FormData(filters)))}`);
  draw();
};
table.onkeydown = move;
table.addEventListener("focusin", ({ target }) => {
  table.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  /** @type {HTMLElement} */ (target).tabIndex = 0;
});
dialog.onclick = (/** @type {MouseEvent} */ event) => {
  if (event.target === dialog && event.offsetX < 0) dialog.close();
};
window.onhashchange = () => {
  restoreFilters();
  draw();
};
restoreFilters();
draw();
