// Puts the page, its style, its script and its data into one file.

import { createHash } from "node:crypto";
import fs from "node:fs";

/** @type {(name: string) => string} */
const part = (name) => fs.readFileSync(new URL(`page/${name}`, import.meta.url), "utf8");

/** @type {(data: import("./data.mjs").Data) => string} */
export function render(data) {
  const script = part("script.mjs");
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
