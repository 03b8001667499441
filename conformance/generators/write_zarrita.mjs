// Writes the `zarrita-*` cases with zarrita, which writes only v3, without shards: write_zarrita.mjs [STORES].

import * as zarr from "zarrita";
import {
  COMPRESSIBLE,
  CUBE,
  HIERARCHY,
  LINE,
  SQUARE,
  TYPED_ARRAYS,
  generate,
  single,
  versionOf,
  written,
} from "./cases.mjs";

/** @import { Case, Source } from "./cases.mjs" */

const LITTLE = { name: "bytes", configuration: { endian: "little" } };
const BIG = { name: "bytes", configuration: { endian: "big" } };
/** @type {(...order: number[]) => object} */
const transpose = (...order) => ({ name: "transpose", configuration: { order } });

/** @type {Case[]} */
const CASES = [
  ...Object.keys(TYPED_ARRAYS).map((type) =>
    single(`types/${type}`, `Values that use every byte of ${type}.`, { ...LINE, type, fill: 1 }),
  ),
  ...["int16", "uint32", "int64", "float32", "float64"].map((type) =>
    single(`types/${type}-big`, `Big-endian ${type}.`, { ...LINE, type, options: { codecs: [BIG] } }),
  ),
  single("fill/nan", "The fill value is NaN.", { ...LINE, type: "float32", fill: NaN }),
  single("fill/infinity", "The fill value is infinity.", { ...LINE, type: "float64", fill: Infinity }),
  single("fill/negative-infinity", "The fill value is negative infinity.", { ...LINE, type: "float32", fill: -Infinity }),
  single("layout/keys-default-slash", "Chunk indices are joined by slashes.", CUBE),
  single("layout/keys-default-dot", "Chunk indices are joined by dots.", { ...SQUARE, options: { chunkSeparator: "." } }),
  single("layout/transpose-reversed", "A transpose to column-major order.", {
    ...CUBE,
    options: { codecs: [transpose(2, 1, 0), LITTLE] },
  }),
  single("layout/transpose-rotated", "A transpose that is not its own inverse.", {
    ...CUBE,
    options: { codecs: [transpose(1, 2, 0), LITTLE] },
  }),
  single("shapes/scalar", "An array of no dimensions.", { shape: [], chunks: [] }),
  single("shapes/empty", "One axis has length 0.", { shape: [0, 3], chunks: [1, 2] }),
  single("codecs/zstd", "Zstandard built for WebAssembly.", {
    compressible: true,
    options: { codecs: [LITTLE, { name: "zstd", configuration: { level: 3, checksum: false } }] },
  }),
  ...[
    ["lz4", "shuffle"],
    ["zstd", "bitshuffle"],
    ["snappy", "noshuffle"],
  ].map(([cname, shuffle]) =>
    single(`blosc/${cname}-${shuffle}`, `Blosc built for WebAssembly, with ${cname}.`, {
      ...COMPRESSIBLE,
      options: {
        codecs: [LITTLE, { name: "blosc", configuration: { cname, clevel: 5, shuffle, typesize: 4, blocksize: 0 } }],
      },
    }),
  ),
  single("hierarchy/dimension-names", "Every axis has a name.", { dimensionNames: ["y", "größe"] }),
  HIERARCHY,
];

/** @type {(item: Case) => Promise<Map<string, Uint8Array>>} */
async function write({ groups = {}, arrays }) {
  const root = zarr.root(new Map());
  for (const [path, attributes] of Object.entries(groups)) {
    await zarr.create(root.resolve(path), { attributes });
  }
  for (const [path, source] of Object.entries(arrays)) {
    const { type, fill } = source;
    const array = await zarr.create(root.resolve(path), {
      shape: source.shape,
      chunkShape: source.chunks,
      dtype: /** @type {any} */ (type),
      fillValue: type === "bool" ? Boolean(fill) : /int64/.test(type) ? BigInt(fill ?? 0) : fill,
      attributes: source.attributes,
      dimensionNames: source.dimensionNames,
      ...source.options,
    });
    for (const { box, shape, data } of written(source)) {
      const stride = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
      const chunk = { data: type === "bool" ? new zarr.BoolArray(data.buffer) : data, shape, stride };
      const selection = box.map(({ start, stop }) => zarr.slice(start, stop));
      await zarr.set(array, selection, shape.length > 0 ? chunk : data[0]);
    }
  }
  return root.store;
}

/** @type {(array: Source) => string[]} */
function features({ options = {} }) {
  /** @type {{name: string, configuration: any}[]} */
  const codecs = options.codecs ?? [LITTLE];
  return [
    "grid:regular",
    options.chunkSeparator === "." ? "keys:default-dot" : "keys:default-slash",
    ...codecs.flatMap(({ name, configuration: { endian, cname, shuffle } }) => [
      `codec:${name}`,
      ...(endian === "big" ? ["endian:big"] : []),
      ...(cname ? [`blosc:${cname}`, `blosc:${shuffle}`] : []),
    ]),
  ];
}

await generate({ prefix: "zarrita", name: `zarrita ${versionOf("zarrita")}`, format: "v3", write, features }, CASES);
