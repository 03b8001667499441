// Writes the matrix to the file that is its argument, and prints each implementation's scores.

import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { load } from "./data.mjs";
import { render } from "./render.mjs";

/** @import { Case, Mark } from "./data.mjs" */

const data = load(fileURLToPath(new URL("..", import.meta.url)));
fs.writeFileSync(process.argv[2], render(data));

console.log("| Implementation | v2 | v3 | Draft | Wrong values | Crashes | Deviating read | Invalid refused | Damaged refused |");
console.log(`| --- |${" ---: |".repeat(8)}`);
data.implementations.forEach(({ name, version }, column) => {
  /** @type {(wanted: (found: Case) => boolean) => Mark[]} */
  const marks = (wanted) => data.cases.filter(wanted).map(({ results }) => results[column].mark);
  /** @type {(all: Mark[], mark: Mark) => number} */
  const count = (all, mark) => all.filter((other) => other === mark).length;
  /** @type {(all: Mark[]) => string} */
  const score = (all) => `${count(all, "passed")}/${all.length - count(all, "uncounted")}`;
  const cells = [
    `${name} ${version}`,
    ...["v2", "v3", "draft"].map((name) => score(marks(({ kind, format }) => kind === "valid" && format === name))),
    count(marks(({ kind }) => kind === "valid"), "wrong"),
    count(marks(() => true), "crashed"),
    ...["deviating", "invalid", "damaged"].map((name) => score(marks(({ kind }) => kind === name))),
  ];
  console.log(`| ${cells.join(" | ")} |`);
});
