// What the JavaScript generators share: source arrays, and the case.json that they imply.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const HERE = path.dirname(fileURLToPath(import.meta.url));
const CITATIONS = JSON.parse(fs.readFileSync(path.join(HERE, "citations.json"), "utf8"));

/** @type {Record<string, any>} */
export const TYPED_ARRAYS = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

/**
 * @typedef {object} Source An array to write. Its second chunk is left unwritten.
 * @property {string} type The v3 name.
 * @property {number[]} shape
 * @property {number[]} chunks
 * @property {number | null} fill
 * @property {boolean} [compressible] Whether the values come in runs.
 * @property {Record<string, unknown>} [attributes]
 * @property {string[]} [dimensionNames]
 * @property {Record<string, any>} [options] The writer's own settings.
 *
 * @typedef {object} Case
 * @property {string} path `topic/name`
 * @property {string} about
 * @property {Record<string, Source>} arrays
 * @property {Record<string, Record<string, unknown>>} [groups]
 * @property {string} [practice]
 * @property {string} [deviates]
 * @property {string} [rule]
 *
 * @typedef {{start: number, stop: number, step: number}} Slice
 */

/** @type {(changes?: Partial<Source>) => Source} */
export const source = (changes) => ({ type: "int32", shape: [8, 5], chunks: [3, 5], fill: 7, ...changes });
export const LINE = { shape: [19], chunks: [8] };
export const SQUARE = { shape: [5, 7], chunks: [3, 4] };
export const CUBE = { shape: [3, 5, 7], chunks: [2, 5, 4] };
export const COMPRESSIBLE = { shape: [29, 16], chunks: [12, 16], compressible: true };
export const ATTRIBUTES = { title: 'Température "à" 2 m\n日本 𝄞', nested: { list: [0.1, null, true], empty: {} } };

/** @type {(path: string, about: string, array: Partial<Source>) => Case} */
export const single = (path, about, array) => ({ path, about, arrays: { "": source(array) } });

/** @type {(slice: Slice) => number[]} */
const indices = ({ start, stop, step }) =>
  Array.from({ length: Math.ceil((stop - start) / step) }, (_, i) => start + i * step);

/** @type {(length: number) => Slice} */
const whole = (length) => ({ start: 0, stop: length, step: 1 });

/**
 * Every way to take one item from each list, in C order.
 * @type {<T>(lists: T[][]) => T[][]}
 */
const product = (lists) =>
  lists.reduce((rows, list) => rows.flatMap((row) => list.map((item) => [...row, item])), /** @type {any[][]} */ ([[]]));

/**
 * The value at a point, which the typed array then wraps into its range.
 * @type {(array: Source, point: number[]) => number | bigint}
 */
function valueAt({ type, shape, compressible }, point) {
  const position = point.reduce((sum, index, axis) => sum * shape[axis] + index, 0);
  if (compressible) return Math.floor(position / 16) * 3 + 10;
  if (type === "bool") return position % 3 === 0 ? 1 : 0;
  if (type.startsWith("float")) return (position - 9.3) * 1.37;
  const scrambled = BigInt(position + 1) * 0x9e3779b97f4a7c15n;
  return type.endsWith("64") ? scrambled : Number(BigInt.asIntN(32, scrambled));
}

/** @type {(array: Source) => Slice[][]} */
const chunkBoxes = ({ shape, chunks }) =>
  product(
    shape.map((length, axis) =>
      indices({ ...whole(length), step: chunks[axis] }).map((start) => ({
        start,
        stop: Math.min(start + chunks[axis], length),
        step: 1,
      })),
    ),
  );

/**
 * Each chunk that a writer is given, clipped to the array, with its values in C order.
 * @type {(array: Source) => {box: Slice[], shape: number[], data: any}[]}
 */
export const written = (array) =>
  chunkBoxes(array)
    .filter((_, number) => number !== 1)
    .map((box) => ({
      box,
      shape: box.map(({ start, stop }) => stop - start),
      data: TYPED_ARRAYS[array.type].from(product(box.map(indices)), (/** @type {number[]} */ p) => valueAt(array, p)),
    }));

/** @type {(array: Source, points: number[][]) => Buffer} */
function canonical(array, points) {
  const hole = chunkBoxes(array)[1];
  const fill = /int64/.test(array.type) ? BigInt(array.fill ?? 0) : (array.fill ?? 0);
  const values = points.map((point) =>
    hole?.every(({ start, stop }, axis) => start <= point[axis] && point[axis] < stop) ? fill : valueAt(array, point),
  );
  return Buffer.from(TYPED_ARRAYS[array.type].from(values).buffer);
}

/** @type {(array: Source) => object} */
function expectation(array) {
  const { shape } = array;
  /** @type {(points: number[][]) => string} */
  const hash = (points) => createHash("sha256").update(canonical(array, points)).digest("hex");
  /** @type {(axes: unknown[], lists: number[][]) => object} */
  const part = (axes, lists) => ({ axes, shape: lists.map((list) => list.length), sha256: hash(product(lists)) });
  const all = product(shape.map((length) => indices(whole(length))));
  const stepped = shape.map((stop, axis) => ({ start: 1, stop, step: 2 + (axis % 2) }));
  const lists = shape.map((length) => [length - 1, 0, length >> 1, length - 1]);
  const points = [all[all.length - 1], all[0], all[all.length >> 1]];
  return {
    shape,
    element_size: TYPED_ARRAYS[array.type].BYTES_PER_ELEMENT,
    data_type: array.type,
    attributes: array.attributes ?? {},
    dimension_names: array.dimensionNames,
    sha256: hash(all),
    hex: canonical(array, all).toString("hex"),
    selections:
      all.length < 2
        ? undefined
        : [part(stepped, stepped.map(indices)), part(lists, lists), { points, shape: [3], sha256: hash(points) }],
  };
}

/** @type {(array: Source) => string[]} */
function arrayFeatures(array) {
  const present = {
    [`type:${array.type}`]: true,
    "shape:scalar": array.shape.length === 0,
    "shape:empty": array.shape.includes(0),
    "chunks:missing": chunkBoxes(array).length > 1,
    "chunks:overhanging": !array.shape.includes(0) && array.shape.some((length, axis) => length % array.chunks[axis] !== 0),
    "fill:null": array.fill === null,
    "fill:nan": Number.isNaN(array.fill),
    "fill:infinity": Math.abs(array.fill ?? 0) === Infinity,
    "store:attributes": Boolean(array.attributes),
    "store:dimension-names": Boolean(array.dimensionNames),
  };
  return Object.keys(present).filter((tag) => present[tag]);
}

/**
 * JSON in which a value takes one line if it fits.
 * @type {(value: any, indent?: string) => string}
 */
function layout(value, indent = "") {
  const line = JSON.stringify(value);
  if (line.length <= 110 || typeof value !== "object") return line;
  const inner = `${indent} `;
  if (Array.isArray(value)) return `[\n${value.map((item) => inner + layout(item, inner)).join(",\n")}\n${indent}]`;
  const members = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{\n${members.map(([name, item]) => `${inner}${layout(name)}: ${layout(item, inner)}`).join(",\n")}\n${indent}}`;
}

/** @type {<A, B>(record: Record<string, A>, change: (value: A) => B) => Record<string, B>} */
const mapValues = (record, change) => Object.fromEntries(Object.entries(record).map(([k, v]) => [k, change(v)]));

/**
 * Replaces the cases named `prefix-*`.
 * @param {object} writer
 * @param {string} writer.prefix
 * @param {string} writer.name
 * @param {"v2" | "v3"} writer.format
 * @param {(item: Case) => Promise<Iterable<[string, Uint8Array]>>} writer.write Gives the store's keys and values.
 * @param {(array: Source) => string[]} writer.features The tags that an array's `options` imply.
 * @param {Case[]} cases
 */
export async function generate({ prefix, name, format, write, features }, cases) {
  const root = path.join(process.argv[2] ?? path.join(HERE, "..", "stores"), format);
  fs.mkdirSync(root, { recursive: true });
  for (const topic of fs.readdirSync(root)) {
    for (const stale of fs.readdirSync(path.join(root, topic)).filter((entry) => entry.startsWith(`${prefix}-`))) {
      fs.rmSync(path.join(root, topic, stale), { recursive: true });
    }
  }
  for (const item of cases) {
    const folder = path.join(root, item.path.replace("/", `/${prefix}-`));
    for (const [key, data] of await write(item)) {
      const file = path.join(folder, "store", key);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, data);
    }
    const ofArrays = Object.values(item.arrays).flatMap((array) => [...arrayFeatures(array), ...features(array)]);
    const tags = [...new Set([`format:${format}`, ...(item.groups ? ["store:hierarchy"] : []), ...ofArrays])].sort();
    const clauses = [...new Set(tags.flatMap((tag) => CITATIONS[format][tag]?.split(" ") ?? []))].sort();
    const document = {
      about: item.about,
      writer: name,
      features: tags,
      clauses,
      practice: item.practice,
      deviates: item.deviates,
      rule: item.rule,
      groups: mapValues(item.groups ?? {}, (attributes) => ({ attributes })),
      arrays: mapValues(item.arrays, expectation),
    };
    fs.writeFileSync(path.join(folder, "case.json"), `${layout(document)}\n`);
  }
  console.log(`${name}: ${cases.length} cases`);
}

/** @type {(name: string) => string} */
export const versionOf = (name) =>
  JSON.parse(fs.readFileSync(path.join(HERE, "..", "node_modules", name, "package.json"), "utf8")).version;

/** @type {Case} */
export const HIERARCHY = {
  path: "hierarchy/nested",
  about: "Groups three deep, an empty group, and attributes on each kind of node.",
  groups: { "": { title: "root" }, model: ATTRIBUTES, "model/run-1": {}, empty: {} },
  arrays: {
    time: source({ shape: [5], chunks: [5] }),
    "model/run-1/wind": source({ type: "float32", attributes: ATTRIBUTES }),
  },
};
