/** Read and operate desktop apps while the person keeps their mouse and keyboard. */

export { expect, type LocatorAssertions, type WindowAssertions } from "./assertions.js";
export * from "./commands.js";
export * from "./desktop.js";
export { OffhandError } from "./error.js";
export * from "./errors.js";
export * from "./locator.js";
export type * from "./options.js";
export type { JobFunction, Row, RowFunction, RowOptions, Rows } from "./rows.js";
export type * from "./types.js";
export type { Value } from "./values.js";
export { type Proof, Window } from "./window.js";
