// The adapter for zarrita.

import "../common/float16.mjs";
import fs from "node:fs";
import FileSystemStore from "@zarrita/storage/fs";
import ZipFileStore from "@zarrita/storage/zip";
import * as zarr from "zarrita";
import { elementsOf, fillValue, placeOf } from "../common/descriptions.mjs";
import { Unsupported, basic, bytesOf, serve } from "../common/serve.mjs";

/** @import { Described, Part } from "../common/descriptions.mjs" */
/** @import { Creation, Operation, Request } from "../common/serve.mjs" */

/** @type {(request: Request) => Promise<zarr.Array<zarr.DataType> | zarr.Group<zarr.Readable>>} */
async function open({ store, format, node }) {
  if (format === "draft") throw new Unsupported("the 2022 draft of v3");
  const zipped = store.endsWith(".zip");
  const keys = zipped ? ZipFileStore.fromBlob(new Blob([fs.readFileSync(store)])) : new FileSystemStore(store);
  const location = zarr.root(keys).resolve(node);
  if (format === "v3") return zarr.open.v3(location);
  // Left to guess, zarrita reports a fault in an array's metadata as a missing group.
  const isArray = await keys.get(location.resolve(".zarray").path);
  return isArray ? zarr.open.v2(location, { kind: "array" }) : zarr.open.v2(location, { kind: "group" });
}

/** @type {(item: unknown) => Buffer} */
function withLength(item) {
  const text = typeof item === "string" ? item : item === null || item === undefined ? "" : JSON.stringify(item);
  const payload = item instanceof Uint8Array ? item : Buffer.from(text);
  return Buffer.concat([bytesOf(Uint32Array.of(payload.length)), payload]);
}

/** @type {(chunk: {data: any, shape: number[], stride: number[]}) => string} */
function canonical({ data, shape, stride }) {
  // The result keeps the chunks' memory order, which need not be C order.
  const positions = shape.reduce(
    (starts, length, axis) => starts.flatMap((start) => Array.from({ length }, (_, i) => start + i * stride[axis])),
    [0],
  );
  const size = data.BYTES_PER_ELEMENT;
  const elements = positions.map((at) =>
    Array.isArray(data) ? withLength(data[at]) : bytesOf(data).subarray(at * size, (at + 1) * size),
  );
  return Buffer.concat(elements).toString("hex");
}

/** @type {Operation} */
async function read(request) {
  const node = await open(request);
  if (node.kind === "group") return {};
  // For a scalar, `get` gives a JavaScript value and not its bytes.
  const whole = node.shape.length === 0 ? node.getChunk([]) : zarr.get(node, basic(request.selection, zarr.slice));
  const chunk = /** @type {zarr.Chunk<zarr.DataType>} */ (await whole);
  return { shape: chunk.shape, hex: canonical(chunk) };
}

/** @type {Operation} */
async function describe(request) {
  const node = await open(request);
  if (node.kind === "group") return { attributes: node.attrs };
  const type = node.dtype.startsWith("v2:") ? undefined : node.dtype;
  return { attributes: node.attrs, data_type: type, dimension_names: node.dimensionNames };
}

/**
 * zarrita stores the list as it is given, so each codec has all that the specification requires.
 * @type {(node: Described) => any[]}
 */
function codecs({ shape, data_type: type, order, endian, compressor, checksum }) {
  const { name, level, cname, shuffle } = compressor ?? {};
  const typesize = Number(type.replace(/\D/g, "")) / 8;
  /** @type {Record<string, object>} */
  const settings = {
    gzip: { level },
    zstd: { level, checksum: false },
    blosc: { cname, clevel: level, shuffle, typesize, blocksize: 0 },
  };
  return [
    order === "F" && { name: "transpose", configuration: { order: [...shape.keys()].reverse() } },
    type === "string" ? { name: "vlen-utf8", configuration: {} } : { name: "bytes", configuration: { endian } },
    name && { name, configuration: settings[name] },
    checksum && { name: "crc32c" },
  ].filter(Boolean);
}

/** @type {(type: string, part: Part) => any} */
function typedArray(type, part) {
  if (type === "string") return part.values;
  if (type === "bool") return new zarr.BoolArray(elementsOf(part));
  const name = `${type.endsWith("int64") ? "Big" : ""}${type[0].toUpperCase()}${type.slice(1)}Array`;
  return new (Reflect.get(globalThis, name))(elementsOf(part));
}

/** @type {Creation} */
async function create({ store, format, nodes }) {
  if (format !== "v3") throw new Unsupported("writing v2");
  for (const node of nodes) {
    const location = zarr.root(new FileSystemStore(store)).resolve(node.node);
    if (node.kind === "group") {
      await zarr.create(location, { attributes: node.attributes });
      continue;
    }
    if (node.shards) throw new Unsupported("writing shards");
    if (node.data_type.startsWith("complex")) throw new Unsupported(node.data_type);
    const array = await zarr.create(location, {
      shape: node.shape,
      chunkShape: node.chunks,
      dtype: /** @type {any} */ (node.data_type),
      fillValue: fillValue(node),
      codecs: codecs(node),
      chunkSeparator: node.separator,
      dimensionNames: node.dimension_names ?? undefined,
      attributes: node.attributes,
    });
    for (const part of node.parts) {
      const { shape } = part;
      const data = typedArray(node.data_type, part);
      const stride = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
      await zarr.set(array, placeOf(part, zarr.slice), shape.length > 0 ? { data, shape, stride } : data[0]);
    }
  }
  return {};
}

/** @type {(error: any) => boolean} */
const isUnsupported = (error) => [error, error?.cause].some((it) => zarr.isZarritaError(it, "UnsupportedError"));

await serve("zarrita", "zarrita", { read, describe, create }, isUnsupported);
