import type { Code, Retry } from "./types.js";

/** A failure, with its cause and what to do about it. */
export class OffhandError extends Error {
  readonly code: Code;
  /** The cause alone. `message` has the code and the hint too. */
  readonly reason: string;
  readonly hint: string;
  /** `safe`: nothing reached the app. `unsafe`: something may have. `never`: the same call will fail again. */
  readonly retry: Retry;
  /** The elements or windows that could have been meant. */
  readonly candidates: Record<string, unknown>[];
  /** What was done before the failure, for a command that tells, such as `run`. */
  readonly data: unknown;

  constructor(code: Code, details: ErrorDetails) {
    const retry = details.retry ?? "never";
    super(`${code} retry=${retry}: ${details.message}\nhint: ${details.hint}`);
    this.name = new.target.name;
    this.code = code;
    this.reason = details.message;
    this.hint = details.hint;
    this.retry = retry;
    this.candidates = details.candidates ?? [];
    this.data = details.data;
  }
}

export interface ErrorDetails {
  message: string;
  hint: string;
  retry?: Retry;
  candidates?: Record<string, unknown>[];
  data?: unknown;
}
