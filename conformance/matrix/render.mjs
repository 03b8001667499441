// Puts the page, its style, its script and its data into one file.

import { createHash } from "node:crypto";
import fs from "node:fs";

const IMPORT = /^import \{[\w, ]+\} from "\.\/(.+)";\n/gm;

/** @type {(name: string) => string} A browser hashes a script with its line ends as LF. */
const part = (name) => fs.readFileSync(new URL(`page/${name}`, import.meta.url), "utf8").replaceAll("\r\n", "\n");

/**
 * A module, with each import replaced by that module's text the first time. They share one scope, so their names must differ.
 * @type {(name: string, seen: Set<string>) => string}
 */
function bundle(name, seen) {
  if (seen.has(name)) return "";
  seen.add(name);
  return part(name).replace(IMPORT, (_, imported) => bundle(imported, seen));
}

/** @type {(data: import("./types.js").Data) => string} */
export function render(data) {
  const script = bundle("main.mjs", new Set());
  /** @type {Record<string, string>} */
  const parts = {
    style: part("style.css"),
    script,
    hash: createHash("sha256").update(script).digest("base64"),
    // Without a `<`, no text from a case or a peer can end the element that holds it.
    data: JSON.stringify(data).replaceAll("<", "\\u003c"),
  };
  return part("index.html").replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]);
}
