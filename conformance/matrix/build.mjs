// Writes the matrix to the file that is its argument, and prints the readers' and the writers' scores.

import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "./data.mjs";
import { render } from "./render.mjs";

/** @import { Case, Mark, Result } from "./types.js" */

/** @type {(results: Result[], wanted: Mark) => number} */
const count = (results, wanted) => results.filter(({ mark }) => mark === wanted).length;

/** @type {(results: Result[]) => string} */
const score = (results) => `${count(results, "passed")}/${results.length - count(results, "uncounted")}`;

/** @type {(heads: string[], rows: (string | number)[][]) => string} */
const markdown = (heads, rows) =>
  [heads, heads.map((_, column) => (column ? "---:" : "---")), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

const [output, ...extra] = process.argv.slice(2);
if (!output || extra.length) {
  console.error("usage: node build.mjs PAGE.html");
  process.exit(2);
}
const data = load(fileURLToPath(new URL("..", import.meta.url)));
fs.mkdirSync(path.dirname(output), { recursive: true });
fs.writeFileSync(output, render(data));

const readers = data.readers.map(({ name, version }, reader) => {
  /** @type {(wanted: (found: Case) => boolean) => Result[]} */
  const results = (wanted) => data.cases.filter(wanted).map((found) => found.results[reader]);
  return [
    `${name} ${version}`,
    ...["v2", "v3", "draft"].map((wanted) => score(results(({ kind, format }) => kind === "valid" && format === wanted))),
    count(results(({ kind }) => kind === "valid"), "wrong"),
    count(results(({ kind }) => kind !== "written"), "crashed"),
    ...["deviating", "invalid", "damaged"].map((wanted) => score(results(({ kind }) => kind === wanted))),
  ];
});
const heads = ["Implementation", "v2", "v3", "Draft", "Wrong values", "Crashes", "Deviating read", "Invalid refused", "Damaged refused"];
console.log(markdown(heads, readers));

const writers = data.writers.map(({ id, name, version }) => {
  const cases = data.cases.filter(({ origin }) => origin?.writer === id);
  const origins = cases.flatMap(({ origin }) => origin ?? []);
  return [
    `${name} ${version}`,
    score(origins.map(({ writing }) => writing)),
    score(origins.map(({ validation }) => validation)),
    ...data.readers.map((_, reader) => count(cases.map(({ results }) => results[reader]), "passed")),
  ];
});
console.log(`\n${markdown(["Writer", "Written", "Valid", ...data.readers.map(({ label }) => label)], writers)}`);
