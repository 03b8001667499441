// The adapter for zarrita.

import "../common/float16.mjs";
import fs from "node:fs";
import FileSystemStore from "@zarrita/storage/fs";
import ZipFileStore from "@zarrita/storage/zip";
import * as zarr from "zarrita";
import { Unsupported, basic, bytesOf, serve } from "../common/serve.mjs";

/** @import { Operation, Request } from "../common/serve.mjs" */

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

await serve("zarrita", "zarrita", { read, describe }, (error) => zarr.isZarritaError(error, "UnsupportedError"));
