// Infers from a reader's results what it lacks, and so what its refusals mean.

/** @import { Case, Gap, Result } from "./types.js" */

/** @type {(some: string[], all: string[]) => boolean} */
const within = (some, all) => some.every((feature) => all.includes(feature));

/** @type {(cases: Case[]) => Set<string>} */
const featuresOf = (cases) => new Set(cases.flatMap(({ features }) => features));

/**
 * Adds to each of the reader's refusals what is known of its cause.
 * @type {(cases: Case[], reader: number) => Gap[]}
 */
export function explainRefusals(cases, reader) {
  /** @type {Gap[]} */
  const gaps = [];
  for (const format of new Set(cases.map((found) => found.format))) {
    const stores = cases.filter((found) => found.format === format && found.results[reader].mark !== "uncounted");
    const valid = stores.filter(({ kind }) => kind === "valid");
    const readable = stores.filter(({ kind }) => kind !== "invalid" && kind !== "damaged");
    const attempted = featuresOf(valid.filter(({ results }) => results[reader].mark !== "refused"));
    const alwaysRefused = [...featuresOf(valid)].filter((feature) => !attempted.has(feature));
    const read = featuresOf(readable.filter(({ results }) => results[reader].mark === "passed"));
    const unread = alwaysRefused.filter((feature) => !read.has(feature));
    gaps.push(...findGaps(valid, reader, format, unread));

    for (const found of stores) {
      const result = found.results[reader];
      if (!readable.includes(found)) discountRefusal(result, found, alwaysRefused);
      else if (result.mark === "refused") blame(result, found, gaps, unread);
    }
  }
  return gaps;
}

/**
 * A feature may be unread only because its stores have another that the reader lacks. So features are blamed only if
 * the reader reads a store with all the rest of what a refused one has, and only if no fewer of them are enough.
 * @type {(valid: Case[], reader: number, format: string, unread: string[]) => Gap[]}
 */
function findGaps(valid, reader, format, unread) {
  if (unread.includes(`format:${format}`)) return [{ format, features: [`format:${format}`] }];
  /** @type {Gap[]} */
  const gaps = [];
  // The plainest stores make the best evidence.
  const plainFirst = valid.toSorted((a, b) => a.features.length - b.features.length);
  const passed = plainFirst.filter(({ results }) => results[reader].mark === "passed");
  for (const refused of plainFirst) {
    const features = refused.features.filter((feature) => unread.includes(feature));
    if (!features.length || gaps.some((gap) => within(gap.features, features))) continue;
    const rest = refused.features.filter((feature) => !unread.includes(feature));
    const read = passed.find((other) => within(rest, other.features));
    if (read) gaps.push({ format, features, evidence: { refused: refused.id, read: read.id } });
  }
  return gaps.filter((gap) => !gaps.some((other) => other !== gap && within(other.features, gap.features)));
}

/** @type {(result: Result, found: Case, gaps: Gap[], unread: string[]) => void} */
function blame(result, { format, features }, gaps, unread) {
  result.gaps = gaps.flatMap((gap, index) => (gap.format === format && within(gap.features, features) ? index : []));
  if (!result.gaps.length) result.suspects = features.filter((feature) => unread.includes(feature));
}

/**
 * To refuse every store that has a feature is not to notice the fault in one of them.
 * @type {(result: Result, found: Case, alwaysRefused: string[]) => void}
 */
function discountRefusal(result, { format, features }, alwaysRefused) {
  const shared = features.filter((feature) => alwaysRefused.includes(feature));
  if (result.mark !== "passed" || !shared.length) return;
  const which = shared.includes(`format:${format}`) ? "" : ` that has ${shared.join(" or ")}`;
  result.mark = "uncounted";
  result.note = `It also refuses every valid ${format} store${which}, so whether it noticed the fault cannot be told.`;
}
