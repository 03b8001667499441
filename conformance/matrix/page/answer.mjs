// Says how the search was understood, and answers it in words.

import { byId, definitions, element } from "./dom.mjs";
import { WRITER_COLUMNS, entries, tally } from "./view.mjs";
import { BADGES, SCALES, featureName } from "./wording.mjs";

/**
 * @import { Case, Data } from "../types.js"
 * @import { Question } from "./search.mjs"
 * @import { Entry, View } from "./view.mjs"
 * @import { Scale } from "./wording.mjs"
 */

/** @type {(cases: Case[]) => number} Every writer was asked for the same stores, so those count once. */
export const countStores = (cases) => new Set(cases.map(({ id, origin }) => origin?.description ?? id)).size;

/** @type {(data: Data, question: Question, view: View) => void} */
export function drawAnswer(data, question, view) {
  const { terms, readers, writers, unknown } = question;
  const notices = unknown.length ? [`Not understood, and left out: ${unknown.map((word) => `“${word}”`).join(", ")}.`] : [];
  for (const { id, label } of data.readers) {
    if (writers.includes(id) && !data.writers.some((writer) => writer.id === id)) notices.push(`${label} is not scored as a writer.`);
  }
  byId("status").replaceChildren(
    ...notices.map((notice) => element("p", { className: "notice" }, notice)),
    ...(terms.length || !view.matching.length ? [element("p", {}, evidence(question, view))] : []),
  );
  const asked = view.totals.length && terms.length + readers.length + writers.length;
  byId("answer").replaceChildren(...(asked ? [definitions(answer(view))] : []));
}

/** @type {(question: Question, view: View) => string} */
function evidence({ terms }, { kind, matching, totals }) {
  const grouped = terms.map((term) => (terms.length > 1 && term.meaning.includes(" or ") ? `(${term.meaning})` : term.meaning));
  const meaning = grouped.join(" + ") || "these filters";
  const noun = kind === "written" ? "requested store" : `${kind} store`;
  const count = countStores(matching);
  if (count) return `${count} ${noun}${count === 1 ? " matches" : "s match"} ${meaning}.`;
  if (!totals.length) return `No ${noun} matches ${meaning}.`;
  return `No ${noun} matches all of ${meaning}. The answer is for its parts, which may not work together.`;
}

/** @type {(view: View) => [string, string][]} */
function answer({ kind, matching, columns, totals }) {
  const partial = !matching.length;
  const readers = columns.filter((column) => !WRITER_COLUMNS.includes(column));
  /** @type {[string, Entry[][]][]} */
  const reading = readers.map((column) => {
    const rows = totals.map((row) => entries(row, column));
    return [column.label, partial ? rows : [rows.flat()]];
  });
  const scale = readers[0]?.scale ?? SCALES.reading;
  if (kind !== "written") return verdicts(reading, scale, partial ? "every part" : "all");

  const [writing, validation] = WRITER_COLUMNS;
  const invalid = totals.filter((row) => entries(row, validation).some(({ mark }) => mark === "invalid"));
  /** @type {[string, string][]} */
  const faults = invalid.length ? [["Writes invalid stores", invalid.map(({ label }) => label).join(", ")]] : [];
  const anyWritten = totals.some((row) => tally(entries(row, writing)).passed);
  return [
    ...verdicts(totals.map((row) => [row.label, [entries(row, writing)]]), writing.scale, "all"),
    ...faults,
    ...(anyWritten ? verdicts(reading, scale, "all that was written") : []),
  ];
}

/** @type {(implementations: [string, Entry[][]][], scale: Scale, all: string) => [string, string][]} Sorts them by how they did. */
function verdicts(implementations, { verb }, all) {
  const headings = { all: `${verb} ${all}`, some: `${verb} some`, none: `${verb} none`, untold: "Cannot be told" };
  const judged = implementations.map(([name, rows]) => judge(name, rows));
  return Object.entries(headings).flatMap(([verdict, heading]) => {
    const names = judged.filter((one) => one.verdict === verdict).map(({ text }) => text);
    return names.length ? [/** @type {[string, string]} */ ([heading, names.join(", ")])] : [];
  });
}

/** @type {(name: string, rows: Entry[][]) => {verdict: string, text: string}} */
function judge(name, rows) {
  const all = [...new Map(rows.flat().map((entry) => [entry.found, entry])).values()];
  const { groups, passed, total } = tally(all);
  // A clean score must not hide the stores that were left out, or that the reader lacks a whole format.
  const formats = all.flatMap(({ lacks }) => lacks.flatMap(({ features }) => features)).filter((one) => /^format:v\d/.test(one));
  const whole = passed === total && rows.every((row) => tally(row).passed);
  const verdict = passed ? (whole ? "all" : "some") : total || formats.length ? "none" : "untold";
  const leftOut = all.filter(({ mark, found }) => mark === "uncounted" && !found.origin).length;
  const remarks = [
    ...(verdict === "all" && leftOut ? [`${leftOut} not counted`] : []),
    ...(verdict === "some" ? [passed === total ? "a part is untested" : `${passed} of ${total}`] : []),
    ...groups.flatMap(([mark, some]) => (BADGES[mark] ? `${some.length} ${BADGES[mark]}` : [])),
    ...[...new Set(formats)].map((format) => `no ${featureName(format)}`),
  ];
  return { verdict, text: remarks.length ? `${name} (${remarks.join("; ")})` : name };
}
