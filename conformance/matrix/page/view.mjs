// Chooses the rows and columns for a state, and what each cell counts.

import { GROUPS, KINDS, MARKS, SCALES, featureName } from "./wording.mjs";

/**
 * @import { Case, Data, Gap, Kind, Mark, Result } from "../types.js"
 * @import { State } from "./address.mjs"
 * @import { Question, Term } from "./search.mjs"
 * @import { Scale } from "./wording.mjs"
 * @typedef {{id: string, label: string, note?: string, title: string, cases: Case[], asked: string[]}} Row
 *   `asked` are the features that it is about.
 * @typedef {{id: string, name: string, note: string, label: string, scale: Scale, gaps: Gap[], result: (found: Case) => Result}} Column
 * @typedef {{heading?: string, rows: Row[]}} Section
 * @typedef {{kind: Kind, matching: Case[], columns: Column[], sections: Section[], totals: Row[]}} View
 *   The answer comes from `totals`. If nothing is `matching`, each of those meets only a part of the question.
 * @typedef {Result & {found: Case, lacks: Gap[]}} Entry
 */

/** @type {Record<string, (mark: Mark) => boolean>} */
const ROW_FILTERS = {
  short: (mark) => mark !== "passed" && mark !== "uncounted",
  wrong: (mark) => mark === "wrong" || mark === "unnoticed",
  crashed: (mark) => mark === "crashed",
};

/** @type {Column[]} */
export const WRITER_COLUMNS = /** @type {const} */ ([
  ["writing", "Written", "of all asked"],
  ["validation", "Valid", "of written"],
]).map(([id, name, note]) => {
  const result = (/** @type {Case} */ { origin }) => /** @type {Result} */ (origin?.[id]);
  return { id, name, note, label: name, scale: SCALES[id], gaps: [], result };
});

/** @type {(cases: Case[], terms: Term[]) => Case[]} */
const meeting = (cases, terms) => cases.filter((found) => terms.every(({ test }) => test(found)));

/** @type {(feature: string) => boolean} */
const isFormat = (feature) => feature.startsWith("format:");

/** @type {(terms: Term[]) => string} */
const inPlainWords = (terms) => terms.map(({ label }) => label).join(", ");

/** @type {(label: string, cases: Case[], asked: string[]) => Row} */
const totalRow = (label, cases, asked) => ({ id: label, label, title: label, cases, asked });

/** @type {(data: Data, kind: Kind, format: string, terms?: Term[]) => Case[]} */
export const casesOf = ({ cases }, kind, format, terms = []) =>
  meeting(cases.filter((found) => found.kind === kind && (!format || found.format === format)), terms);

/** @type {(data: Data, state: State, question: Question) => View} */
export function chooseView(data, state, question) {
  const { kind, format, show } = state;
  const { scale } = KINDS[kind];
  const shown = question.readers.length ? question.readers : show;
  /** @type {Column[]} */
  const all = data.readers.map((reader, at) => ({ ...reader, note: reader.version, scale, result: ({ results }) => results[at] }));
  const readers = all.filter(({ id }) => !shown.length || shown.includes(id));
  const columns = kind === "written" ? [...WRITER_COLUMNS, ...readers] : readers;
  const matching = casesOf(data, kind, format, question.terms);
  /** @type {(rows: Row[]) => Row[]} */
  const wanted = (rows) =>
    rows.filter((row) => !state.rows || columns.some((column) => entries(row, column).some(({ mark }) => ROW_FILTERS[state.rows](mark))));

  if (kind === "written") {
    const totals = writerRows(data, matching, question);
    return { kind, matching, columns, totals, sections: [{ rows: wanted(totals) }] };
  }
  const asked = [...question.terms.flatMap(({ features }) => features), ...(format ? [`format:${format}`] : [])];
  if (!matching.length) {
    const totals = nearestRows(data, state, question.terms, asked);
    return { kind, matching, columns, totals, sections: [{ heading: "The nearest combinations in the suite", rows: totals }] };
  }

  const within = inPlainWords(question.terms);
  const label = within || ["All", kind, format, "stores"].filter(Boolean).join(" ");
  const totals = [{ ...totalRow(label, matching, asked), id: "all" }];
  const sections = featureSections(matching, asked, within).map(({ heading, rows }) => ({ heading, rows: wanted(rows) }));
  return { kind, matching, columns, totals, sections: [{ rows: totals }, ...sections] };
}

/** @type {(cases: Case[], asked: string[], within: string) => Section[]} */
function featureSections(cases, asked, within) {
  const rows = [...new Set(cases.flatMap(({ features }) => features))]
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((id) => ({
      id,
      label: featureName(id),
      title: within ? `${within}, with ${id}` : id,
      cases: cases.filter(({ features }) => features.includes(id)),
      asked: [...asked, id],
    }))
    // What all the stores of a search have would only repeat its total.
    .filter((row) => !within || row.cases.length < cases.length);
  return [...new Set([...Object.keys(GROUPS), ...rows.map(({ id }) => id.split(":")[0])])].map((group) => ({
    heading: `${GROUPS[group] ?? group}${within && ", among these stores"}`,
    rows: rows.filter(({ id }) => id.startsWith(`${group}:`)),
  }));
}

/** @type {(data: Data, cases: Case[], question: Question) => Row[]} */
const writerRows = ({ writers }, cases, question) =>
  writers
    .filter(({ id }) => cases.length && (!question.writers.length || question.writers.includes(id)))
    .map(({ id, label, version }) => {
      const written = cases.filter(({ origin }) => origin?.writer === id);
      return { id, label, note: version, title: `stores from ${label}`, cases: written, asked: [] };
    });

/**
 * For a question that no store meets: the largest parts of it that some store does.
 * @type {(data: Data, state: State, terms: Term[], asked: string[]) => Row[]}
 */
function nearestRows(data, { kind, format }, terms, asked) {
  // What a reader does in one format says little of another, so the parts keep the format that was asked for.
  const formats = terms.filter(({ features }) => features.length && features.every(isFormat));
  const cases = casesOf(data, kind, format, formats.length === 1 ? formats : []);
  const met = cases.map((found) => terms.filter(({ test }) => test(found))).sort((a, b) => b.length - a.length);
  /** @type {Term[][]} */
  const largest = [];
  for (const part of met) {
    if (part.length && !largest.some((larger) => part.every((term) => larger.includes(term)))) largest.push(part);
  }
  if (!terms.every((term) => largest.flat().includes(term))) return [];
  return largest.map((part) => totalRow(inPlainWords(part), meeting(cases, part), asked));
}

/** @type {(row: Row, column: Column) => Entry[]} A refusal that another feature explains says nothing about the row's. */
export function entries({ cases, asked }, column) {
  const aboutFeature = !asked.every(isFormat);
  return cases.map((found) => {
    const result = column.result(found);
    const lacks = (result.gaps ?? []).map((index) => column.gaps[index]);
    const elsewhere = aboutFeature && lacks.length && !lacks.some(({ features }) => features.some((one) => asked.includes(one)));
    const note = "It refused the store, but lacks something else in it, so that says nothing about this row.";
    return { ...result, found, lacks, ...(elsewhere ? { mark: "uncounted", note } : {}) };
  });
}

/** @type {(all: Entry[]) => {groups: [Mark, Entry[]][], passed: number, total: number}} The groups come worst first. */
export function tally(all) {
  /** @type {(wanted: Mark) => Entry[]} */
  const marked = (wanted) => all.filter(({ mark }) => mark === wanted);
  /** @type {[Mark, Entry[]][]} */
  const groups = MARKS.map((mark) => [mark, marked(mark)]);
  const total = all.length - marked("uncounted").length;
  return { groups: groups.filter(([, some]) => some.length), passed: marked("passed").length, total };
}

/** @type {(row: Row, column: Column) => string} */
export const cellTitle = (row, column) => `${column.label} · ${row.title}`;

/** @type {(all: Entry[], column: Column) => string} */
export const cellSummary = (all, { scale }) =>
  tally(all).groups.map(([mark, some]) => `${scale.marks[mark]}: ${some.length}.`).join(" ");
