// The adapter for zarr.js, which knows only v2 and has no store for files.

import "../common/float16.mjs";
import fs from "node:fs";
import path from "node:path";
import * as zarr from "zarr";
import { Unsupported, basic, bytesOf, serve } from "../common/serve.mjs";

/** @import { Operation, Request } from "../common/serve.mjs" */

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

await serve("zarr.js", "zarr", { read, describe });
