// What data.mjs hands to the page.

/** A written store is one that a writer was asked to make from a description. */
export type Kind = "valid" | "deviating" | "invalid" | "damaged" | "written";

export type Mark =
  | "passed"
  | "refused"
  | "wrong"
  | "unnoticed"
  | "misdescribed"
  | "accepted"
  | "invalid"
  | "crashed"
  | "uncounted";

/** ../results/README.md explains each member. */
export interface Difference {
  node: string;
  data_type?: string | { name: string };
  selection?: object;
  expected_shape?: number[];
  found_shape?: number[];
  expected_bytes?: number;
  found_bytes?: number;
  index?: number[];
  array_index?: number[];
  expected?: string;
  found?: string | null;
  expected_bits?: string;
  found_bits?: string;
  differing?: number;
  elements?: number;
}

export interface Result {
  mark: Mark;
  /** In the words of the implementation, the validator or the runner. */
  detail?: string;
  difference?: Difference;
  /** Why it is not counted. */
  note?: string;
  /** Of a reader's refusal: the gaps that explain it, as indices into the reader's. */
  gaps?: number[];
  /** Of a refusal that no gap explains: the features that the reader reads in no store. */
  suspects?: string[];
}

/** A reader lacks at least one of these features. */
export interface Gap {
  format: string;
  features: string[];
  /** A store that it refuses, and one that it reads, which has all the other features. Absent for a whole format. */
  evidence?: { refused: string; read: string };
}

export interface Case {
  id: string;
  kind: Kind;
  format: string;
  about: string;
  features: string[];
  clauses: string[];
  practice?: string;
  deviates?: string;
  /** One for each reader. */
  results: Result[];
  origin?: { writer: string; description: string; writing: Result; validation: Result };
}

export interface Implementation {
  id: string;
  name: string;
  version: string;
  /** The name, with the major version if two share it. */
  label: string;
}

export interface Data {
  readers: (Implementation & { gaps: Gap[] })[];
  writers: Implementation[];
  cases: Case[];
  clauses: Record<string, { level: string; text: string; url: string }>;
}
