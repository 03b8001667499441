// Reports on one case: what happened, why, and how to repeat it.

import { definitions, element, withCode } from "./dom.mjs";
import { WRITER_COLUMNS } from "./view.mjs";

/**
 * @import { Data, Difference, Gap } from "../types.js"
 * @import { Child } from "./dom.mjs"
 * @import { Column, Entry } from "./view.mjs"
 */

const GET_THE_RUNNER =
  "Get the runner, which carries the cases, in a checkout of zarrkit. `docs/install.md` there has its wheel, which needs no Rust.";
const ADAPTERS = "After `--` goes your library's adapter: `conformance/PROTOCOL.md` says how to write one.";

/** @type {(text: string) => HTMLElement} */
const paragraph = (text) => element("p", {}, ...withCode(text));

/** @type {(data: Data, entry: Entry, column: Column) => Child[]} */
export function report(data, entry, column) {
  const { found, detail, difference, note } = entry;
  const located = (difference?.index ?? difference?.expected_shape ?? difference?.expected_bytes) !== undefined;
  const invalid = !WRITER_COLUMNS.includes(column) && found.origin?.validation.detail;
  /** @type {[string, (Child | false | undefined)[]][]} */
  const sections = [
    ["Why it is not counted", [note && paragraph(note)]],
    ["What happened", [difference && located ? definitions(differenceFacts(difference)) : detail && element("pre", {}, detail)]],
    ["The cause", causes(entry).map(paragraph)],
    ["The store is invalid, so its writer may be at fault", [invalid && element("pre", {}, invalid)]],
    ["The deviation", [found.deviates && paragraph(found.deviates)]],
    ["Features", [element("code", {}, found.features.join(" "))]],
    ["To repeat it", commands(entry, column)],
    ["Rests on a writer's practice", [found.practice && paragraph(found.practice)]],
    ["Clauses", [found.clauses.length > 0 && element("ul", {}, ...found.clauses.map((id) => clause(id, data.clauses[id])))]],
  ];
  return sections.flatMap(([heading, parts]) => {
    const present = parts.flatMap((part) => part || []);
    return present.length ? [element("h4", {}, heading), ...present] : [];
  });
}

/** @type {(difference: Difference) => [string, string][]} */
function differenceFacts(difference) {
  const { node, data_type: type, selection, index, array_index: arrayIndex, differing, elements } = difference;
  /** @type {(numbers: number[]) => string} */
  const list = (numbers) => `[${numbers.join(", ")}]`;
  /** @type {(side: "expected" | "found") => string} */
  const value = (side) => {
    const [shape, bytes, bits] = [difference[`${side}_shape`], difference[`${side}_bytes`], difference[`${side}_bits`]];
    if (shape) return `the shape ${list(shape)}`;
    const shown = index && (difference[side] ?? "no element");
    return [shown, bits && `with the bits ${bits}`, bytes !== undefined && `(${bytes} bytes in all)`].filter(Boolean).join(" ");
  };
  /** @type {[string, string | undefined][]} */
  const facts = [
    ["Array", `/${node}${type ? `, of ${typeof type === "string" ? type : type.name}` : ""}`],
    ["Selection", selection && JSON.stringify(selection)],
    ["First index that differs", index && list(index) + (arrayIndex ? ` of the selection, ${list(arrayIndex)} of the array` : "")],
    ["Expected", value("expected")],
    ["Found", value("found")],
    ["Elements that differ", index && `${differing} of ${elements}`],
  ];
  return facts.flatMap(([name, fact]) => (fact ? [/** @type {[string, string]} */ ([name, fact])] : []));
}

/** @type {(features: string[]) => string} */
const anyOf = (features) => features.map((feature) => `\`${feature}\``).join(" or ");

/** @type {(entry: Entry) => string[]} */
function causes({ lacks, suspects, found }) {
  if (!suspects) return lacks.map(gapInWords);
  if (suspects.length) {
    const unread = `It reads no ${found.format} store with ${anyOf(suspects)}`;
    return [`Cannot be told. ${unread}, but those differ in other ways too from any that it reads.`];
  }
  const likely = found.deviates ? "The deviation is the likely cause." : "A setting or a combination may be the cause.";
  return [`Cannot be told from the features: it accepts each of them in some other store. ${likely}`];
}

/** @type {(gap: Gap) => string} */
function gapInWords({ format, features, evidence }) {
  if (!evidence) return `It reads no ${format} store at all.`;
  const [which, them] = features.length > 1 ? ["; which of them cannot be told", "them"] : ["", "that"];
  return (
    `It lacks ${anyOf(features)} in ${format}${which}. It refuses every valid store with ${them}, such as \`${evidence.refused}\`, ` +
    `and reads \`${evidence.read}\`, which has all of that store's other features.`
  );
}

/** @type {(entry: Entry, column: Column) => Child[]} */
function commands({ found: { id, origin }, mark }, column) {
  const peer = column.id !== "zarrkit";
  const steps = [[GET_THE_RUNNER, "pip install ./conformance/runner"]];
  if (origin) {
    const validator = "--validator 'zarrkit validate --strict --data --json {store}'";
    const write = `--write written/${origin.writer} ${validator} --verbose ${origin.description}`;
    steps.push([`Write the store, and have zarrkit validate it. ${ADAPTERS}`, `zarr-conformance ${write} -- python writer.py`]);
    if (!WRITER_COLUMNS.includes(column)) steps.push(["Read it.", `zarr-conformance --cases written --verbose ${id} -- python reader.py`]);
  } else {
    const task = `cargo xtask conformance ${peer ? `--peer ${column.id} ` : ""}--verbose ${id}`;
    steps.push([`Run the case. ${ADAPTERS}`, `zarr-conformance --verbose ${id} -- python adapter.py`]);
    steps.push(["Or run it in a checkout of zarrkit, with the adapter and the version that were measured.", task]);
  }
  if (peer && mark === "wrong") {
    const from = origin ? ` --cases written --results conformance/results/read-back/${column.id}.json` : "";
    steps.push(["In a checkout, write a small program for a bug report.", `python3 conformance/reproduce ${column.id} ${id}${from}`]);
  }
  return steps.flatMap(([purpose, text]) => command(purpose, text));
}

/** @type {(purpose: string, text: string) => Child[]} */
function command(purpose, text) {
  const code = element("pre", {}, text);
  const button = element("button", { ariaDescription: text, ariaLive: "polite" }, "Copy");
  button.onblur = () => (button.textContent = "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected";
    }
  };
  return [paragraph(purpose), element("div", { className: "command" }, code, button)];
}

/** @type {(id: string, clause: Data["clauses"][string]) => HTMLElement} */
function clause(id, { url, level, text }) {
  const name = url.startsWith("https://") ? element("a", { href: url, target: "_blank" }, id) : id;
  return element("li", {}, name, ` (${level}) `, ...withCode(text));
}
