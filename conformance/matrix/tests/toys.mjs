// A suite that is small enough to count by eye. `able` does everything right, and `toy` has one shortfall of each sort.

import fs from "node:fs";
import path from "node:path";

export const MARKUP = `</script><img src=x onerror="document.title='run'"> $& {{script}} <!--`;

const rejected = { outcome: "rejected", detail: MARKUP };
const passed = { outcome: "passed" };
const wrong = (difference) => ({ outcome: "wrong-value", detail: "…", difference: { node: "a", ...difference } });
const flipped = wrong({ data_type: "int8", index: [1, 2], expected: "-3", found: "7", differing: 3, elements: 15 });
const nan = { index: [0], array_index: [4], expected: "NaN", found: "NaN", expected_bits: "0x7fc00001", found_bits: "0x7fc00000" };

/** Each case's name, its features besides the format, what `toy` does with it, and its other members. */
const CASES = [
  ["v3/toys/plain", "type:int8", passed],
  ["v3/toys/float", "type:float32", passed],
  ["v3/toys/sharded", "type:int8 codec:sharding_indexed codec:blosc blosc:zstd", passed],
  ["v3/toys/zstd", "type:int8 codec:zstd endian:big", passed],
  ["v3/toys/flipped", "type:int8 codec:transpose", flipped, { clauses: ["toy.order"], about: MARKUP }],
  ["v3/toys/nan", "type:float64 fill:nan", wrong({ ...nan, selection: { points: [[4]] }, differing: 1, elements: 1 })],
  ["v3/toys/zfp", "type:float32 codec:zfp", rejected],
  ["v3/toys/zfp-half", "type:float16 codec:zfp", rejected],
  ["v3/toys/text", "type:string codec:vlen-utf8", rejected],
  ["v3/toys/zipped", "type:float32 codec:zstd store:zip", rejected],
  ["v3/toys/odd", "type:int8", rejected],
  ["v3/toys/open", "type:int8", { outcome: "skipped" }],
  ["v3/toys/new", "type:int8", undefined],
  ["v2/toys/old", "type:int8", { outcome: "unsupported" }],
  ["v3/toys/loose", "type:int8", wrong({ expected_shape: [3, 5], found_shape: [15] }), { deviates: "It is loose." }],
  ["v3/toys/lax", "type:int8", { outcome: "accepted" }, { fault: "metadata" }],
  ["v3/toys/short", "type:int8", { outcome: "accepted" }, { fault: "chunk" }],
  ["v3/toys/cut", "type:int8", passed, { fault: "chunk" }],
  ["v3/toys/cut-zfp", "type:float32 codec:zfp", passed, { fault: "chunk" }],
];

const valid = { outcome: "written", valid: true, rules: [] };

/** Each description's name and features, what `toy` writes, and what it reads of `able`'s store. */
const DESCRIPTIONS = [
  ["v3/plain", "type:int8", { outcome: "written", valid: false, rules: ["fill-null"], detail: MARKUP }, passed],
  ["v3/sharded", "type:float32 codec:sharding_indexed codec:blosc", { outcome: "failed", fault: "crashed" }, flipped],
  ["v2/plain", "type:int8", { outcome: "unsupported", detail: "only v3" }, { outcome: "unsupported" }],
];

export function writeToySuite(folder) {
  const save = (file, json) => {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), JSON.stringify(json));
  };
  const entry = (id, features) => ({ about: "A toy.", features: [`format:${id.slice(0, 2)}`, ...features.split(" ")] });
  const keep = (folder, member, able, toy) => {
    save(`${folder}/able.json`, { name: "able", version: "1.0", [member]: Object.fromEntries(able) });
    save(`${folder}/toy.json`, { name: "toy", version: MARKUP, [member]: Object.fromEntries(toy) });
  };
  for (const [id, features, , members] of CASES) save(`stores/${id}/case.json`, { ...entry(id, features), ...members });
  keep("results", "cases", CASES.map(([id]) => [id, passed]), CASES.map(([id, , kept]) => [id, kept]));

  save("runner/descriptions.json", DESCRIPTIONS.map(([name, features]) => ({ name, format: name.slice(0, 2), ...entry(name, features) })));
  keep("results/writers", "descriptions", DESCRIPTIONS.map(([name]) => [name, valid]), DESCRIPTIONS.map(([name, , kept]) => [name, kept]));
  keep(
    "results/read-back",
    "cases",
    [...DESCRIPTIONS.map(([name]) => [`able/${name}`, passed]), ["toy/v3/plain", rejected]],
    [...DESCRIPTIONS.map(([name, , , kept]) => [`able/${name}`, kept]), ["toy/v3/plain", passed]],
  );

  const clauses = [{ id: "toy.order", level: "must", text: MARKUP, path: "toy.rst", lines: [3, 4] }];
  save("clauses/toy.json", { repository: "https://example.org/toy", commit: "abc", clauses });
  return folder;
}
