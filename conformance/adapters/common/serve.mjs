// What the JavaScript adapters share: the loop over JSON lines, and typed arrays as answers.

import fs from "node:fs";
import readline from "node:readline";

/**
 * @typedef {number | number[] | {start: number, stop: number, step: number}} Axis
 * @typedef {{axes?: Axis[], points?: number[][]}} Selection
 * @typedef {{op: string, store: string, format: string, node: string, selection?: Selection}} Request
 * @typedef {(request: Request) => Promise<object>} Operation
 * @typedef {(request: Request & {nodes: import("./descriptions.mjs").Described[]}) => Promise<object>} Creation
 */

/** The implementation lacks a feature, as opposed to finding fault with the store. */
export class Unsupported extends Error {}

/**
 * Answers requests until standard input closes.
 * @param {string} name
 * @param {string} npmName The package whose version is reported.
 * @param {{read: Operation, describe: Operation, create: Creation}} operations
 * @param {(error: unknown) => boolean} [isUnsupported] Recognises the implementation's own word for a missing feature.
 */
export async function serve(name, npmName, operations, isUnsupported) {
  const manifest = new URL(`../../node_modules/${npmName}/package.json`, import.meta.url);
  const { version } = JSON.parse(fs.readFileSync(manifest, "utf8"));
  const supports = ["selections", "describe", "create"];
  /** @type {Record<string, Creation>} */
  const all = { hello: async () => ({ name, version, supports }), ...operations };
  // When several chunks fail at once, the first error is the answer and the others are left over.
  process.on("unhandledRejection", () => {});
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    const reply = await all[request.op](request).then(
      (answer) => ({ status: "ok", ...answer }),
      (error) => ({
        status: error instanceof Unsupported || isUnsupported?.(error) ? "unsupported" : "rejected",
        message: String(error),
      }),
    );
    // The runner takes only Unicode text, which a lone surrogate is not.
    console.log(JSON.stringify(reply, (_, value) => (typeof value === "string" ? `${Buffer.from(value)}` : value)));
  }
}

/**
 * A selection as indices and slices, which is all that these libraries take.
 * @type {<S>(selection: Selection | undefined, slice: (start: number, stop: number, step: number) => S) => (number | S)[] | null}
 */
export function basic(selection, slice) {
  if (!selection) return null;
  if (!selection.axes) throw new Unsupported("points");
  return selection.axes.map((axis) => {
    if (Array.isArray(axis)) throw new Unsupported("lists of indices");
    return typeof axis === "number" ? axis : slice(axis.start, axis.stop, axis.step);
  });
}

/** @type {(view: {buffer: ArrayBufferLike, byteOffset: number, byteLength: number}) => Buffer} */
export const bytesOf = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);
