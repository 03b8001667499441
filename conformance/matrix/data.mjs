// Joins the cases, the clauses and the kept results into what the page shows.

import fs from "node:fs";
import path from "node:path";

/**
 * @typedef {"valid" | "deviating" | "invalid" | "damaged"} Kind
 * @typedef {"passed" | "refused" | "wrong" | "misdescribed" | "accepted" | "crashed" | "uncounted"} Mark
 * @typedef {{mark: Mark, detail?: string}} Result
 * @typedef {{id: string, kind: Kind, format: string, about: string, features: string[], clauses: string[],
 *   practice?: string, deviates?: string, results: Result[]}} Case One result for each implementation.
 * @typedef {{id: string, name: string, version: string, lacks: Record<string, string[]>}} Implementation
 * @typedef {{level: string, text: string, url: string}} Clause
 * @typedef {{implementations: Implementation[], cases: Case[], clauses: Record<string, Clause>}} Data
 * @typedef {{outcome: string, detail?: string}} Kept
 */

/** @type {Record<string, Mark>} */
const MARKS = {
  passed: "passed",
  rejected: "refused",
  unsupported: "refused",
  "wrong-value": "wrong",
  "wrong-metadata": "misdescribed",
  accepted: "accepted",
  crashed: "crashed",
  "timed-out": "crashed",
};

/** @type {(file: string) => any} */
const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

/** @type {(folder: string) => string[]} */
const jsonFiles = (folder) => fs.readdirSync(folder).filter((name) => name.endsWith(".json")).sort();

/** @type {(suite: string) => Data} The argument is a folder like `conformance`. */
export function load(suite) {
  const columns = jsonFiles(path.join(suite, "results"))
    .map((name) => ({ id: path.basename(name, ".json"), ...readJson(path.join(suite, "results", name)) }))
    .sort((a, b) => Number(b.id === "zarrkit") - Number(a.id === "zarrkit"));
  const cases = readCases(path.join(suite, "stores"))
    // The specifications ask nothing of a reader here, so the runner does not either.
    .filter(({ id }) => !columns.some((column) => column.cases[id]?.outcome === "skipped"))
    .map((found) => ({ ...found, results: columns.map((column) => result(found.kind, column.cases[found.id])) }));
  const implementations = columns.map(({ id, name, version }, column) => ({ id, name, version, lacks: lacks(cases, column) }));
  for (const found of cases.filter(({ kind }) => kind === "invalid" || kind === "damaged")) {
    found.results = found.results.map((earned, column) => {
      // To refuse every store that has a feature is not to notice the fault in one of them.
      const cause = found.features.find((feature) => implementations[column].lacks[found.format]?.includes(feature));
      const detail = `It reads no ${found.format} store that has ${cause}.`;
      return earned.mark === "passed" && cause ? { mark: "uncounted", detail } : earned;
    });
  }
  // Most cases cite the same few clauses. A case's rarest is the one that it is about, so that comes first.
  /** @type {Map<string, number>} */
  const cited = new Map();
  for (const id of cases.flatMap(({ clauses }) => clauses)) cited.set(id, (cited.get(id) ?? 0) + 1);
  for (const { clauses } of cases) clauses.sort((a, b) => Number(cited.get(a)) - Number(cited.get(b)));
  return {
    implementations,
    cases,
    clauses: Object.fromEntries(readClauses(path.join(suite, "clauses")).filter(([id]) => cited.has(id))),
  };
}

/** @type {(stores: string) => Omit<Case, "results">[]} */
function readCases(stores) {
  /** @type {(id: string) => string[]} */
  const below = (id) =>
    fs.existsSync(path.join(stores, id, "case.json"))
      ? [id]
      : fs
          .readdirSync(path.join(stores, id), { withFileTypes: true })
          .flatMap((entry) => (entry.isDirectory() ? below(path.posix.join(id, entry.name)) : []));
  return below("")
    .sort()
    .map((id) => {
      const { about, features, clauses = [], practice, deviates, fault } = readJson(path.join(stores, id, "case.json"));
      const kind = fault ? (fault === "chunk" ? "damaged" : "invalid") : deviates ? "deviating" : "valid";
      return { id, kind, format: id.split("/")[0], about, features, clauses, practice, deviates };
    });
}

/** @type {(folder: string) => [string, Clause][]} */
function readClauses(folder) {
  return jsonFiles(folder).flatMap((name) => {
    const { repository, commit, clauses } = readJson(path.join(folder, name));
    return clauses.map((/** @type {any} */ { id, level, text, path: file, lines: [first, last] }) => [
      id,
      { level, text, url: `${repository}/blob/${commit}/${file}?plain=1#L${first}-L${last}` },
    ]);
  });
}

/** @type {(kind: Kind, kept: Kept | undefined) => Result} */
function result(kind, kept) {
  if (!kept) return { mark: "uncounted", detail: "The case is newer than these results." };
  const { outcome, detail } = kept;
  if (!Object.hasOwn(MARKS, outcome)) throw new Error(`the outcome "${outcome}" has no place in the matrix: ${detail}`);
  const neverLooked = outcome === "unsupported" && (kind === "invalid" || kind === "damaged");
  return { mark: neverLooked ? "uncounted" : MARKS[outcome], detail };
}

/**
 * For each format, the features whose every valid store the implementation refuses.
 * @type {(cases: Case[], column: number) => Record<string, string[]>}
 */
function lacks(cases, column) {
  const valid = cases.filter(({ kind, results }) => kind === "valid" && results[column].mark !== "uncounted");
  const formats = [...new Set(valid.map(({ format }) => format))];
  return Object.fromEntries(
    formats.map((name) => {
      /** @type {(refused: boolean) => Set<string>} */
      const featuresWhere = (refused) =>
        new Set(
          valid
            .filter(({ format, results }) => format === name && (results[column].mark === "refused") === refused)
            .flatMap(({ features }) => features),
        );
      const attempted = featuresWhere(false);
      return [name, [...featuresWhere(true)].filter((feature) => !attempted.has(feature))];
    }),
  );
}
