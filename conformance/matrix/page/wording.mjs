// What the page calls each kind of store, result and feature.

/**
 * @import { Kind, Mark } from "../types.js"
 * @typedef {object} Scale The words for what a column measures.
 * @property {Partial<Record<Mark, string>>} marks
 * @property {string} verb What a pass is, as in "Reads all".
 * @property {string} unit Likewise, after a score.
 */

/** @type {Mark[]} Worst first. */
export const MARKS = ["wrong", "unnoticed", "crashed", "invalid", "misdescribed", "accepted", "refused", "passed", "uncounted"];

/** @type {Partial<Record<Mark, string>>} A cell spells these out, so that colour is never the only sign of a fault. */
export const BADGES = {
  wrong: "wrong",
  unnoticed: "unnoticed",
  crashed: "crashed",
  invalid: "invalid",
  misdescribed: "altered",
  accepted: "accepted",
};

const ANY_SCALE = { crashed: "Crashed or hung", uncounted: "Not counted" };

/** @type {Record<"reading" | "refusing" | "writing" | "validation", Scale>} */
export const SCALES = {
  reading: {
    verb: "Reads",
    unit: "read",
    marks: {
      ...ANY_SCALE,
      passed: "Read correctly",
      refused: "Refused with an error",
      wrong: "Wrong values, without an error",
      misdescribed: "Right values, altered metadata",
      accepted: "Accepted a value that the codecs cannot hold",
    },
  },
  refusing: {
    verb: "Refuses",
    unit: "refused",
    marks: {
      ...ANY_SCALE,
      passed: "Refused with an error (a pass)",
      accepted: "Accepted without an error",
      unnoticed: "Damage unnoticed: read without an error",
    },
  },
  writing: {
    verb: "Writes",
    unit: "written",
    marks: { ...ANY_SCALE, passed: "Written", refused: "Not offered", misdescribed: "Written with altered settings" },
  },
  validation: { verb: "Valid in", unit: "valid", marks: { ...ANY_SCALE, passed: "Valid", invalid: "Invalid" } },
};

const READ_COUNT =
  "A cell gives the stores read correctly, out of those counted. Where a row is about a feature, a refusal is not counted " +
  "if the reader is shown to lack some other feature of that store.";
const READ_DASH = "Cannot be told: each store has something else that the reader lacks, or was not measured";
const REFUSED_COUNT =
  "Here a pass is a refusal: a cell gives the stores refused with an error, out of those counted. A refusal is not counted " +
  "if the reader also refuses every valid store with one of the same features.";
const REFUSED_DASH = "Cannot be told: the reader does not read such stores even when they are sound, or was not measured";

/** @type {Record<Kind, {tab: string, scale: Scale, about: string, count: string, dash: string}>} */
export const KINDS = {
  valid: {
    tab: "Valid",
    scale: SCALES.reading,
    about: "Each valid store has one right answer. Extensions are optional, so a refusal is often no fault.",
    count: READ_COUNT,
    dash: READ_DASH,
  },
  deviating: {
    tab: "Deviating",
    scale: SCALES.reading,
    about: "Real writers produce these stores, against the rules but with a clear intent. No reader is obliged to read them.",
    count: READ_COUNT,
    dash: READ_DASH,
  },
  invalid: {
    tab: "Invalid",
    scale: SCALES.refusing,
    about: "Each store has one fault in its metadata. The specifications seldom oblige a reader to notice, so this measures strictness.",
    count: REFUSED_COUNT,
    dash: REFUSED_DASH,
  },
  damaged: {
    tab: "Damaged",
    scale: SCALES.refusing,
    about: "Each store has a damaged chunk. To read it without an error is the worst result: the values may not be those written.",
    count: REFUSED_COUNT,
    dash: REFUSED_DASH,
  },
  written: {
    tab: "From writers",
    scale: SCALES.reading,
    about: "What one library writes, can another read? Each row is a writer, and all were asked for the same stores.",
    count:
      "A row gives how many it wrote, how many of those pass `zarrkit validate --strict`, and how many each reader reads " +
      "correctly. A wrong value can be the fault of either side.",
    dash: "Nothing was written, or it was not measured",
  },
};

/** @type {Record<string, string>} In the order of the rows. */
export const GROUPS = {
  format: "Formats",
  codec: "Codecs",
  sharding: "Sharding",
  blosc: "Blosc",
  type: "Data types",
  endian: "Byte order",
  fill: "Fill values",
  order: "Element order",
  grid: "Chunk grids",
  keys: "Chunk keys",
  chunks: "Chunks",
  shape: "Shapes",
  store: "Stores",
};

/** @type {(feature: string) => string} */
export const featureName = (feature) => feature.slice(feature.indexOf(":") + 1);
