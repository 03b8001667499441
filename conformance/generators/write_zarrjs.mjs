// Writes the `zarrjs-*` cases with zarr.js, which knows only v2: write_zarrjs.mjs [STORES].

import * as zarr from "zarr";
import { COMPRESSIBLE, CUBE, HIERARCHY, LINE, SQUARE, generate, single, versionOf, written } from "./cases.mjs";

/** @import { Case, Source } from "./cases.mjs" */

/** @type {Record<string, string>} */
const TYPE_STRINGS = {
  int8: "|i1",
  uint8: "|u1",
  int16: "<i2",
  uint16: "<u2",
  int32: "<i4",
  uint32: "<u4",
  float32: "<f4",
  float64: "<f8",
};
const SHUFFLES = ["noshuffle", "shuffle", "bitshuffle"];
const NUMBERS = Object.keys(TYPE_STRINGS);
const WIDE = NUMBERS.filter((type) => TYPE_STRINGS[type].startsWith("<"));

/** @type {Case[]} */
const CASES = [
  ...NUMBERS.map((type) => single(`types/${type}`, `Values that use every byte of ${type}.`, { ...LINE, type })),
  ...WIDE.map((type) =>
    single(`types/${type}-big`, `Big-endian ${type}.`, {
      type,
      options: { dtype: TYPE_STRINGS[type].replace("<", ">") },
    }),
  ),
  {
    ...single("types/uint8-with-order", "zarr.js's usual spelling of uint8.", {
      ...LINE,
      type: "uint8",
      options: { dtype: "<u1" },
    }),
    practice: "zarr.js gives one-byte types a byte order.",
    deviates: "A one-byte type has a byte order.",
    rule: "dtype-byte-order-irrelevant",
  },
  single("fill/null", "A null fill value reads as zero.", { ...LINE, fill: null }),
  single("fill/nan", "The fill value is NaN.", { ...LINE, type: "float32", fill: NaN }),
  single("fill/infinity", "The fill value is infinity.", { ...LINE, type: "float64", fill: Infinity }),
  single("fill/negative-infinity", "The fill value is negative infinity.", { ...LINE, type: "float32", fill: -Infinity }),
  single("layout/dot", "Chunk indices are joined by dots.", SQUARE),
  single("layout/slash", "Chunk indices are joined by slashes.", { ...CUBE, options: { dimensionSeparator: "/" } }),
  single("shapes/empty", "One axis has length 0.", { shape: [0, 3], chunks: [1, 2] }),
  ...["zlib", "gzip"].map((id) =>
    single(`numcodecs/${id}`, `${id}, from a JavaScript encoder.`, {
      compressible: true,
      options: { compressor: { id, level: 5 } },
    }),
  ),
  ...["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"].map((cname, number) =>
    single(`blosc/${cname}-${SHUFFLES[number % 3]}`, `Blosc built for WebAssembly, with ${cname}.`, {
      ...COMPRESSIBLE,
      options: { compressor: { id: "blosc", cname, clevel: 5, shuffle: number % 3, blocksize: 0 } },
    }),
  ),
  HIERARCHY,
];

/** @type {(item: Case) => Promise<[string, Uint8Array][]>} */
async function write({ groups = {}, arrays }) {
  /** @type {any} */
  const store = new zarr.ObjectStore();
  for (const [path, attributes] of Object.entries(groups)) {
    const group = await zarr.openGroup(store, path, "a");
    if (Object.keys(attributes).length > 0) await group.attrs.put(attributes);
  }
  for (const [path, source] of Object.entries(arrays)) {
    /** @type {any} */
    const dtype = source.options?.dtype ?? TYPE_STRINGS[source.type];
    const { shape, chunks, fill: fillValue } = source;
    const array = await zarr.create({ store, path, shape, chunks, dtype, fillValue, ...source.options });
    if (source.attributes) await array.attrs.put(source.attributes);
    for (const { box, shape, data } of written(source)) {
      const selection = box.map(({ start, stop }) => zarr.slice(start, stop));
      await array.set(selection, new zarr.NestedArray(data, shape, dtype));
    }
  }
  return Object.entries(store.object).map(([key, data]) => [key, Buffer.from(data)]);
}

/** @type {(array: Source) => string[]} */
function features({ options = {} }) {
  const { compressor, dimensionSeparator, dtype } = options;
  return [
    dimensionSeparator === "/" ? "keys:v2-slash" : "keys:v2-dot",
    ...(dtype?.startsWith(">") ? ["endian:big"] : []),
    ...(compressor ? [`codec:${compressor.id}`] : []),
    ...(compressor?.cname ? [`blosc:${compressor.cname}`, `blosc:${SHUFFLES[compressor.shuffle]}`] : []),
  ];
}

await generate({ prefix: "zarrjs", name: `zarr.js ${versionOf("zarr")}`, format: "v2", write, features }, CASES);
