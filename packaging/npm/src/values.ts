import { ActionNotSupportedError, InvalidArgsError } from "./errors.js";
import type { Reading } from "./types.js";

/** What a control can be set to. A boolean is for a check box or switch. */
export type Value = string | number | bigint | boolean;

/** A name as a step of a selector, in which nothing is a wildcard, a ref or another step. */
export function quote(name: string): string {
  return `"${name.replace(/[\\"]/g, "\\$&")}"`;
}

export function asText(value: Value): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  if (typeof value === "string") return value;
  // Neither NaN nor 1e21 is what anybody would type.
  if (["number", "bigint"].includes(typeof value) && /^-?[\d.]+$/.test(String(value))) return String(value);
  throw new InvalidArgsError({
    message: `${String(value)} is no value for a control`,
    hint: "give a string, a plain number or a boolean",
  });
}

export function checkExact(reading: Reading): void {
  if (reading.exact) return;
  throw new ActionNotSupportedError({
    message: `it was not read exactly: ${reading.note ?? "some of it is masked"}`,
    hint: "pass exact: false to take it as it is",
  });
}

/** A key for each column, so that none is lost: its number if it has no title, and `Title[2]` for a second. */
export function recordKeys(header: string[], width: number): string[] {
  const keys: string[] = [];
  for (let index = 0; index < Math.max(width, header.length); index++) {
    const name = header[index] || String(index + 1);
    let key = name;
    for (let nth = 2; keys.includes(key); nth++) key = `${name}[${nth}]`;
    keys.push(key);
  }
  return keys;
}
