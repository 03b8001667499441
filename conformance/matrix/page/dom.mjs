// Makes elements. Text from cases and implementations only ever becomes text nodes.

/**
 * @typedef {Node | string} Child
 * @typedef {HTMLElementTagNameMap} Tags
 */

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {<Tag extends keyof Tags>(tag: Tag, properties: object, ...children: Child[]) => Tags[Tag]} */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(text: string) => Child[]} What is between backticks is code. */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** @type {(pairs: [string, string][]) => HTMLElement} */
export const definitions = (pairs) =>
  element("dl", {}, ...pairs.flatMap(([term, meaning]) => [element("dt", {}, term), element("dd", {}, meaning)]));
