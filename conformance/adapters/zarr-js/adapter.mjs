// The adapter for zarr.js, which knows only v2 and has no store for files.

import "../common/float16.mjs";
import fs from "node:fs";
import path from "node:path";
import * as zarr from "zarr";
import { elementsOf, fillValue, placeOf } from "../common/descriptions.mjs";
import { Unsupported, basic, bytesOf, serve } from "../common/serve.mjs";

/** @import { Compressor, Described } from "../common/descriptions.mjs" */
/** @import { Creation, Operation, Request } from "../common/serve.mjs" */

/** @type {(request: Request) => Promise<any>} */
async function open({ store: folder, format, node }) {
  if (format !== "v2") throw new Unsupported(format);
  if (folder.endsWith(".zip")) throw new Unsupported("zip files");
  /** @type {any} */
  const store = new zarr.ObjectStore();
  for (const key of fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const file = path.join(folder, key);
    if (fs.statSync(file).isFile()) store.setItem(key, new Uint8Array(fs.readFileSync(file)).buffer);
  }
  const isArray = store.containsItem(path.join(node, ".zarray"));
  return isArray ? zarr.openArray({ store, path: node, mode: "r" }) : zarr.openGroup(store, node, "r");
}

/** @type {Operation} */
async function read(request) {
  const node = await open(request);
  if (node instanceof zarr.Group) return {};
  const result = await node.get(basic(request.selection, zarr.slice));
  if (typeof result !== "object") throw new Unsupported("the bytes of a scalar");
  return { shape: result.shape, hex: bytesOf(result.flatten()).toString("hex") };
}

/** @type {Operation} */
async function describe(request) {
  const node = await open(request);
  return { attributes: await node.attrs.asObject() };
}

/** @type {(node: Described) => any} */
function typeString({ data_type: type, endian }) {
  const [, kind, bits] = /^(u|i|f)\D*(\d+)$/.exec(type) ?? [];
  if (!kind || type.endsWith("int64")) throw new Unsupported(type);
  return `${bits === "8" ? "|" : endian === "big" ? ">" : "<"}${kind}${Number(bits) / 8}`;
}

/** @type {(compressor: Compressor) => any} */
function compression({ name: id, level, cname, shuffle }) {
  if (id === "zstd") throw new Unsupported(id);
  if (id !== "blosc") return { id, level };
  return { id, cname, clevel: level, shuffle: ["noshuffle", "shuffle", "bitshuffle"].indexOf(shuffle), blocksize: 0 };
}

/** @type {(store: any, node: Described) => Promise<zarr.ZarrArray>} */
async function createArray(store, node) {
  const { shape, chunks, order, separator: dimensionSeparator } = node;
  if (order === "F" || shape.length === 0) throw new Unsupported("writing scalars, or in F order");
  const [dtype, compressor] = [typeString(node), node.compressor && compression(node.compressor)];
  const settings = { shape, chunks, dtype, compressor, order, dimensionSeparator, fillValue: fillValue(node) };
  const array = await zarr.create({ store, path: node.node, ...settings });
  for (const part of node.parts) {
    await array.set(placeOf(part, zarr.slice), new zarr.NestedArray(elementsOf(part), part.shape, dtype));
  }
  return array;
}

/** @type {Creation} */
async function create({ store: folder, format, nodes }) {
  if (format !== "v2") throw new Unsupported(format);
  /** @type {any} */
  const store = new zarr.ObjectStore();
  for (const node of nodes) {
    const created = await (node.kind === "group" ? zarr.openGroup(store, node.node, "a") : createArray(store, node));
    if (Object.keys(node.attributes).length > 0) await created.attrs.put(node.attributes);
  }
  for (const [key, data] of Object.entries(store.object)) {
    fs.mkdirSync(path.dirname(path.join(folder, key)), { recursive: true });
    fs.writeFileSync(path.join(folder, key), Buffer.from(data));
  }
  return {};
}

await serve("zarr.js", "zarr", { read, describe, create });
