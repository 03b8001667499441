// Turns what was typed into conditions on stores, and names of implementations.

import { buildVocabulary, spelling } from "./vocabulary.mjs";

/**
 * @import { Case, Data, Kind } from "../types.js"
 * @import { Meaning } from "./vocabulary.mjs"
 * @typedef {{typed: string, meaning?: Meaning}} Phrase
 * @typedef {{label: string, meaning: string, features: string[], test: (found: Case) => boolean}} Term
 * @typedef {{terms: Term[], readers: string[], writers: string[], kind?: Kind, unknown: string[]}} Question
 *   A store must meet every term.
 */

const LONGEST_PHRASE = 4;
const SHORTEST_PREFIX = 3;

/** @type {(data: Data) => (text: string) => Question} */
export function questionParser(data) {
  const words = buildVocabulary(data);
  const names = data.cases.map(({ id }) => id.toLowerCase());
  // A case's name has its topic, and then the program that wrote it.
  const nameWords = new Set(data.cases.flatMap(({ id, origin }) => (origin ? [] : id.split(/[/-]/).slice(1, 3))));

  /** @type {(typed: string) => Meaning | undefined} For a word that is not in the vocabulary as it stands. */
  function guess(typed) {
    const word = spelling(typed);
    if (typed.includes("/")) return names.some((name) => name.includes(typed)) ? { name: typed } : undefined;
    if (word.length < SHORTEST_PREFIX) return undefined;
    const longer = [...words].filter(([other, { negated }]) => other.startsWith(word) && !negated);
    const features = [...new Set(longer.flatMap(([, meaning]) => meaning.features ?? []))];
    if (features.length) return { features };
    const named = [...data.readers, ...data.writers].filter(({ id }) => id.split("-").includes(word));
    if (named.length) return { implementations: named.map(({ id }) => id) };
    return nameWords.has(word) ? { name: word } : undefined;
  }

  /** @type {(typed: string[], inBlosc: boolean) => Phrase[]} Takes the longest phrase that is known, each time. */
  function phrases([...typed], inBlosc) {
    const found = [];
    while (typed.length) {
      let meaning;
      let length = Math.min(typed.length, LONGEST_PHRASE);
      for (; length && !meaning; length--) {
        const word = spelling(typed.slice(0, length).join(""));
        meaning = (inBlosc ? words.get(`blosc${word}`) : undefined) ?? words.get(word) ?? words.get(word.replace(/(?<=..)s$/, ""));
      }
      found.push({ meaning: meaning ?? guess(typed[0]), typed: typed.splice(0, length + 1).join(" ") });
    }
    return found;
  }

  return (text) => {
    const typed = text
      .toLowerCase()
      .replace(/\S*conformance\/stores\//g, "")
      .split(/[\s,;+&，、]+/)
      .map((word) => word.replace(/^\p{P}+|\p{P}+$/gu, ""))
      // "blosc-compressed" and "blosc/zstd" are two words each, unless the whole is known.
      .flatMap((word) => (words.has(spelling(word)) || guess(word) ? word : word.split(/[-/]/)))
      .filter(spelling);
    return interpret(phrases(typed, typed.includes("blosc")));
  };
}

/** @type {(phrases: Phrase[]) => Question} */
function interpret(phrases) {
  /** @type {Question} */
  const question = { terms: [], readers: [], writers: [], unknown: [] };
  /** @type {(at: number) => boolean} */
  const isCondition = (at) => Boolean(phrases[at]?.meaning?.features ?? phrases[at]?.meaning?.name);
  /** @type {(at: number) => boolean} */
  const negates = (at) => ["no", "non", "not", "without", "except"].includes(phrases[at]?.typed) && isCondition(at + 1);
  /** @type {(at: number) => boolean} */
  const joins = (at) => phrases[at]?.typed === "or" && isCondition(at - 1) && isCondition(at + 1);
  /** @type {(at: number) => boolean} "Without gzip or zstd" is without both. */
  const isDenied = (at) => negates(at - 1) || (joins(at - 1) && isDenied(at - 2));
  const aboutWriting = phrases.some(({ meaning }) => meaning?.kind === "written");

  phrases.forEach(({ typed, meaning }, at) => {
    const compares = ["or", "vs"].includes(typed) && phrases[at + 1]?.meaning?.implementations;
    if (negates(at) || joins(at) || compares) return;
    if (!meaning) question.unknown.push(typed);
    else if (meaning.kind) question.kind = aboutWriting ? "written" : meaning.kind;
    else if (meaning.implementations) {
      const writes = phrases[at + 1]?.meaning?.kind === "written" || (aboutWriting && ["by", "from"].includes(phrases[at - 1]?.typed));
      question[writes ? "writers" : "readers"].push(...meaning.implementations);
    } else if (isCondition(at)) {
      const term = isDenied(at) ? toTerm(`not ${typed}`, { ...meaning, negated: !meaning.negated }) : toTerm(typed, meaning);
      const previous = joins(at - 1) && !isDenied(at) && question.terms.pop();
      question.terms.push(previous ? either(previous, term) : term);
    }
  });
  return question;
}

/** @type {(label: string, meaning: Meaning) => Term} */
function toTerm(label, { features = [], name, negated = false }) {
  const listed = features.length > 3 ? `${features[0]} or ${features.length - 1} others` : features.join(" or ");
  return {
    label,
    meaning: `${negated ? "without " : ""}${name ? `“${name}” in its name` : listed}`,
    features: negated ? [] : features,
    test: (found) => negated !== (name ? found.id.toLowerCase().includes(name) : features.some((one) => found.features.includes(one))),
  };
}

/** @type {(a: Term, b: Term) => Term} */
const either = (a, b) => ({
  label: `${a.label} or ${b.label}`,
  meaning: `${a.meaning} or ${b.meaning}`,
  features: [...a.features, ...b.features],
  test: (found) => a.test(found) || b.test(found),
});
