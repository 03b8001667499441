// The words that a search may use, and what each stands for.

import { featureName } from "./wording.mjs";

/**
 * @import { Data, Kind } from "../types.js"
 * @typedef {{features?: string[], negated?: boolean, implementations?: string[], kind?: Kind, name?: string}} Meaning
 *   Any of some features, or none of them; implementations; a kind of store; or part of a case's name.
 */

/** @type {[string, RegExp, "negated"?][]} Plain words, and the features that they stand for. */
const SYNONYMS = [
  ["shard sharded sharding", /^codec:sharding_indexed$/],
  ["unsharded", /^codec:sharding_indexed$/, "negated"],
  ["version2 zarr2 zarrv2 format2", /^format:v2$/],
  ["version3 zarr3 zarrv3 format3", /^format:v3$/],
  ["integer", /^type:u?int\d/],
  ["unsigned unsignedinteger", /^type:uint/],
  ["signed signedinteger", /^type:int/],
  ["float floatingpoint", /^type:b?float/],
  ["half halfprecision", /^type:float16$/],
  ["singleprecision", /^type:float32$/],
  ["double doubleprecision", /^type:float64$/],
  ["8bit", /^type:(u?int8$|float8)/],
  ["16bit", /^type:(u?int|b?float)16$/],
  ["32bit", /^type:(u?int|float)32$/],
  ["64bit", /^type:(u?int|float)64$/],
  ["boolean", /^type:bool$/],
  ["text unicode", /^type:(string|fixed_length_utf32)$/],
  ["str utf8", /^type:string$/],
  ["variablelength", /^codec:vlen-/],
  ["date datetime datetime64", /^type:numpy.datetime64$/],
  ["duration timedelta timedelta64", /^type:numpy.timedelta64$/],
  ["time", /^type:numpy\./],
  ["structured record compound", /^type:struct$/],
  ["checksum checksummed", /^codec:(numcodecs\.)?(crc32c?|adler32|fletcher32|jenkins_lookup3)$/],
  ["uncompressed nocompression", /^codec:(imagecodecs_|(numcodecs\.)?(blosc|bz2|gzip|lz4|lzma|pcodec|zfp|zlib|zstd))/, "negated"],
  ["zstandard", /^codec:zstd$/],
  ["bzip2", /^codec:(numcodecs\.)?bz2$/],
  ["xz", /^codec:(numcodecs\.)?lzma$/],
  ["littleendian", /^endian:big$/, "negated"],
  ["forder fortran fortranorder columnmajor transposed", /^(order:f|codec:transpose)$/],
  ["corder rowmajor", /^(order:f|codec:transpose)$/, "negated"],
  ["irregular variablechunks", /^grid:rectilinear$/],
  ["0d zerodimensional", /^shape:scalar$/],
  ["sparse", /^chunks:missing$/],
  ["fill fillvalue", /^fill:/],
  ["group", /^store:hierarchy$/],
  ["attribute attrs", /^store:attributes$/],
  ["zipped zipfile", /^store:zip$/],
];

/** @type {[string, Kind][]} */
const KIND_WORDS = [
  ["write writes writer writers writing written wrote output", "written"],
  ["damaged damage corrupt corrupted corruption", "damaged"],
  ["invalid", "invalid"],
  ["deviating deviation", "deviating"],
];

/** The words of a question that choose nothing. */
const FILLER = `
  a all an and any are array at be both but by can cannot cant chunk codec compressed compression compressor correctly data
  dataset detect do does doesnt dtype everything file filter for format from grid handle has have i implementation in inside is it its
  libraries library load me metadata my notice number of on one open ordered please plus read reader reading refuse reject
  show store stored support supported that the them then there to tool type use using valid value what when which who whose
  will with work zarr`;

/** @type {(text: string) => string} Case, spaces and punctuation do not tell words apart. */
export const spelling = (text) => text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** @type {(data: Data) => Map<string, Meaning>} By spelling. A later entry replaces an earlier one. */
export function buildVocabulary({ cases, readers, writers }) {
  /** @type {Map<string, Meaning>} */
  const words = new Map(FILLER.trim().split(/\s+/).map((word) => [word, {}]));
  /** @type {(list: "features" | "implementations", item: string, names: string[]) => void} */
  const add = (list, item, names) => {
    for (const word of names.map(spelling)) words.set(word, { [list]: [...new Set(words.get(word)?.[list]).add(item)] });
  };
  const features = [...new Set(cases.flatMap((found) => found.features))].sort();
  const inV3 = new Set(cases.flatMap((found) => (found.format === "v3" ? found.features : [])));
  for (const feature of features) {
    const [group, name] = [feature.split(":")[0], featureName(feature)];
    add("features", feature, [feature, name + group]);
    // "zstd" is that codec, and neither Blosc's zstd nor `numcodecs.zstd`. But in v3, "delta" can only be `numcodecs.delta`.
    if (group !== "blosc" || !features.includes(`codec:${name}`)) add("features", feature, [name]);
    if (!inV3.has(feature.replace("numcodecs.", "")) && name.startsWith("numcodecs.")) add("features", feature, [name.split(".")[1]]);
  }
  for (const [synonyms, pattern, negated] of SYNONYMS) {
    const meaning = { features: features.filter((feature) => pattern.test(feature)), negated: Boolean(negated) };
    if (meaning.features.length) for (const word of synonyms.split(" ")) words.set(word, meaning);
  }
  for (const [synonyms, kind] of KIND_WORDS) for (const word of synonyms.split(" ")) words.set(word, { kind });
  for (const { id, name, version, label } of [...readers, ...writers]) {
    add("implementations", id, [id, name, label, name + version, name + version.replace(/\.\d+$/, "")]);
  }
  return words;
}
