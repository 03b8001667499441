// Keeps the page's whole state in its address, and each step in the browser's history.

import { KINDS } from "./wording.mjs";

/**
 * @import { Kind } from "../types.js"
 * @typedef {object} State
 * @property {Kind} kind
 * @property {string} search
 * @property {string} format
 * @property {string} rows
 * @property {string[]} show The readers that are shown. Empty stands for all.
 * @property {string} row With `column`, the open cell.
 * @property {string} column
 * @property {string[]} case The cases that are open in it.
 */

/** @type {() => State} */
export function readAddress() {
  const saved = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: string) => string} */
  const text = (name) => saved.get(name) ?? "";
  /** @type {(name: string, choices: string[]) => string} The first choice is the default. */
  const oneOf = (name, choices) => choices.find((choice) => choice === text(name)) ?? choices[0];
  return {
    kind: /** @type {Kind} */ (oneOf("kind", Object.keys(KINDS))),
    search: text("search"),
    format: oneOf("format", ["", "v2", "v3", "draft"]),
    rows: oneOf("rows", ["", "short", "wrong", "crashed"]),
    show: saved.getAll("show"),
    row: text("row"),
    column: text("column"),
    case: saved.getAll("case"),
  };
}

/** @type {(changes: Partial<State>, sameStep: boolean) => void} */
export function writeAddress(changes, sameStep) {
  const saved = new URLSearchParams();
  for (const [name, values] of Object.entries({ ...readAddress(), ...changes })) {
    for (const value of [values].flat().filter(Boolean)) saved.append(name, value);
  }
  // Slashes and colons are safe in a fragment, and keep the names of cases and features readable.
  history[sameStep ? "replaceState" : "pushState"](null, "", `#${saved}`.replace(/%2F|%3A/g, decodeURIComponent));
}
