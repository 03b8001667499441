// Joins the cases, the descriptions, the clauses and the kept results into what the page shows.

import fs from "node:fs";
import path from "node:path";
import { explainRefusals } from "./causes.mjs";

/**
 * @import { Case, Data, Difference, Implementation, Kind, Mark, Result } from "./types.js"
 * @typedef {{outcome: string, detail?: string, difference?: Difference, fault?: string, valid?: boolean, rules?: string[]}} Kept
 * @typedef {Implementation & {kept: Record<string, Kept | undefined>}} ResultFile
 */

/** @type {Record<string, Mark>} */
const MARKS = {
  passed: "passed",
  written: "passed",
  rejected: "refused",
  unsupported: "refused",
  "wrong-value": "wrong",
  "wrong-metadata": "misdescribed",
  "wrong-layout": "misdescribed",
  accepted: "accepted",
  crashed: "crashed",
  "timed-out": "crashed",
};

/** @type {(file: string) => any} */
const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

/** @type {(folder: string) => string[]} */
const jsonFiles = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder) : []).filter((name) => name.endsWith(".json")).sort();

/** @type {(note: string) => Result} */
const uncounted = (note) => ({ mark: "uncounted", note });

/** @type {(file: ResultFile) => Implementation} */
const implementation = ({ id, name, version, label }) => ({ id, name, version, label });

/** @type {(suite: string) => Data} The argument is a folder like `conformance`. */
export function load(suite) {
  const readers = readResults(path.join(suite, "results"));
  const writers = readResults(path.join(suite, "results/writers"));
  const stores = readCases(path.join(suite, "stores"))
    // The specifications ask nothing of a reader here, so the runner does not either.
    .filter(({ id }) => !readers.some(({ kept }) => kept[id]?.outcome === "skipped"))
    .map((found) => ({ ...found, results: readers.map(({ kept }) => result(found.kind, kept[found.id])) }));
  const cases = [...stores, ...writtenCases(suite, writers, readers)];

  // Most cases cite the same few clauses. A case's rarest is the one that it is about, so that comes first.
  /** @type {Map<string, number>} */
  const cited = new Map();
  for (const id of cases.flatMap(({ clauses }) => clauses)) cited.set(id, (cited.get(id) ?? 0) + 1);
  for (const { clauses } of cases) clauses.sort((a, b) => Number(cited.get(a)) - Number(cited.get(b)));
  return {
    readers: readers.map((file, reader) => ({ ...implementation(file), gaps: explainRefusals(cases, reader) })),
    writers: writers.map(implementation),
    cases,
    clauses: Object.fromEntries(readClauses(path.join(suite, "clauses")).filter(([id]) => cited.has(id))),
  };
}

/** @type {(folder: string) => ResultFile[]} */
function readResults(folder) {
  const files = jsonFiles(folder).map((name) => ({ id: path.basename(name, ".json"), ...readJson(path.join(folder, name)) }));
  return files
    .map(({ id, name, version, cases, descriptions }) => {
      const shared = files.some((other) => other.id !== id && other.name === name);
      return { id, name, version, label: shared ? `${name} ${version.split(".")[0]}` : name, kept: cases ?? descriptions };
    })
    .sort((a, b) => Number(b.id === "zarrkit") - Number(a.id === "zarrkit"));
}

/** @type {(suite: string, writers: ResultFile[], readers: ResultFile[]) => Case[]} */
function writtenCases(suite, writers, readers) {
  /** @type {{name: string, about: string, features: string[], format: string}[]} */
  const descriptions = readJson(path.join(suite, "runner/descriptions.json"));
  const files = readResults(path.join(suite, "results/read-back"));
  const readBack = readers.map((reader) => files.find(({ id }) => id === reader.id)?.kept);
  return writers.flatMap(({ id: writer, kept }) =>
    descriptions.map(({ name, about, features, format }) => {
      const id = `${writer}/${name}`;
      const writing = result("written", kept[name]);
      const unwritten = writing.mark === "passed" ? undefined : uncounted("The writer left no store.");
      const origin = {
        writer,
        description: name,
        writing: unwritten ? writing : { mark: writing.mark },
        validation: unwritten ?? validation(kept[name]),
      };
      const results = readBack.map((outcomes) => unwritten ?? result("written", outcomes?.[id]));
      return { id, kind: "written", format, about, features, clauses: [], results, origin };
    }),
  );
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

/** @type {(folder: string) => [string, Data["clauses"][string]][]} */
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
  if (!kept) return uncounted("It has not been measured on this store.");
  const { detail, difference } = kept;
  const outcome = kept.fault ?? kept.outcome;
  if (!Object.hasOwn(MARKS, outcome)) throw new Error(`the outcome "${outcome}" has no place in the matrix: ${detail}`);
  if (outcome === "unsupported" && (kind === "invalid" || kind === "damaged")) {
    return { ...uncounted("It does not support such a store, so it never looked for the fault."), detail };
  }
  return { mark: outcome === "accepted" && kind === "damaged" ? "unnoticed" : MARKS[outcome], detail, difference };
}

/** @type {(kept: Kept | undefined) => Result} */
function validation(kept) {
  if (kept?.valid === undefined) return uncounted("No validator ran.");
  return kept.valid ? { mark: "passed" } : { mark: "invalid", detail: `${kept.detail}\nRules broken: ${kept.rules?.join(", ")}` };
}
