// What the JavaScript adapters share as writers: the nodes of a `create` request.

/**
 * @typedef {{start: number[], shape: number[], values: any[], hex: string}} Part
 * @typedef {{name: string, level: number, cname: string, shuffle: string}} Compressor
 * @typedef {object} Described
 * @property {string} node
 * @property {"array" | "group"} kind
 * @property {Record<string, unknown>} attributes
 * @property {number[]} shape
 * @property {string} data_type
 * @property {any} fill_value
 * @property {number[]} chunks
 * @property {number[] | null} shards
 * @property {Compressor | null} compressor
 * @property {boolean} checksum
 * @property {"C" | "F"} order
 * @property {"little" | "big"} endian
 * @property {"/" | "."} separator
 * @property {string[] | null} dimension_names
 * @property {Part[]} parts
 */

/** @type {(node: Described) => any} */
export function fillValue({ data_type: type, fill_value: value }) {
  if (type.startsWith("float")) return Number(value);
  return type.endsWith("int64") ? BigInt(value) : value;
}

/** @type {(part: Part) => ArrayBuffer} */
export const elementsOf = (part) => Uint8Array.from(Buffer.from(part.hex, "hex")).buffer;

/** @type {<S>(part: Part, slice: (start: number, stop: number) => S) => S[]} */
export const placeOf = (part, slice) => part.start.map((start, axis) => slice(start, start + part.shape[axis]));
