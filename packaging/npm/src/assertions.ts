import { AssertionError } from "node:assert";
import type { WaitParams } from "./commands.js";
import { TimeoutError } from "./errors.js";
import { Locator } from "./locator.js";
import type { WaitOptions } from "./options.js";
import { asText, type Value } from "./values.js";
import type { Window } from "./window.js";

export class Assertions {
  protected readonly subject: Locator | Window;
  protected readonly message?: string;
  protected readonly isNegated: boolean;

  constructor(subject: Locator | Window, message?: string, isNegated = false) {
    this.subject = subject;
    this.message = message;
    this.isNegated = isNegated;
  }

  /** The service does the waiting. */
  protected async wait(claim: string, params: WaitParams): Promise<void> {
    try {
      await this.subject.channel.call("wait", { target: this.subject.selector || undefined, ...params });
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
      const lead = this.message ?? `expected ${this.subject} ${this.isNegated ? "not " : ""}${claim}`;
      throw new AssertionError({ message: `${lead}: ${error.reason}` });
    }
  }

  /** It or something in it has this as part of its text, in any case. */
  async toContainText(text: string, options?: WaitOptions): Promise<void> {
    await this.wait(`to contain ${JSON.stringify(text)}`, { ...options, text, negated: this.isNegated });
  }
}

export class WindowAssertions extends Assertions {
  get not(): Assertions {
    return new Assertions(this.subject, this.message, true);
  }

  /** It has this as part of its title, in any case. */
  async toHaveTitle(part: string, options?: WaitOptions): Promise<void> {
    await this.wait(`to have ${JSON.stringify(part)} in its title`, { ...options, title: part });
  }
}

export class LocatorAssertions extends Assertions {
  get not(): LocatorAssertions {
    return new LocatorAssertions(this.subject, this.message, !this.isNegated);
  }

  async #toBeThere(claim: string, isThere: boolean, options?: WaitOptions): Promise<void> {
    await this.wait(claim, { ...options, count: isThere === this.isNegated ? 0 : undefined });
  }

  /** It is in the window, though it may be scrolled out of view. */
  async toBeVisible(options?: WaitOptions): Promise<void> {
    await this.#toBeThere("to be visible", true, options);
  }

  async toBeHidden(options?: WaitOptions): Promise<void> {
    await this.#toBeThere("to be hidden", false, options);
  }

  /** Any state of a snapshot, such as `expanded`. */
  async toHaveState(state: string, options?: WaitOptions): Promise<void> {
    await this.wait(`to be ${state}`, { ...options, state: this.isNegated ? `not-${state}` : state });
  }

  async toBeEnabled(options?: WaitOptions): Promise<void> {
    await this.wait("to be enabled", { ...options, state: this.isNegated ? "disabled" : "enabled" });
  }

  async toBeDisabled(options?: WaitOptions): Promise<void> {
    await this.toHaveState("disabled", options);
  }

  async toBeChecked(options?: WaitOptions): Promise<void> {
    await this.toHaveState("checked", options);
  }

  async toBeFocused(options?: WaitOptions): Promise<void> {
    await this.toHaveState("focused", options);
  }

  /** The app may write a number or a date its own way. */
  async toHaveValue(value: Value, options?: WaitOptions): Promise<void> {
    const text = asText(value);
    await this.wait(`to have the value ${JSON.stringify(text)}`, { ...options, value: text, negated: this.isNegated });
  }

  async toHaveText(text: string, options?: WaitOptions): Promise<void> {
    await this.wait(`to have the text ${JSON.stringify(text)}`, { ...options, value: text, negated: this.isNegated });
  }

  async toBeEmpty(options?: WaitOptions): Promise<void> {
    await this.wait("to be empty", { ...options, value: "", negated: this.isNegated });
  }

  /** A table or list has this many rows, in view or not. */
  async toHaveRows(rows: number, options?: WaitOptions): Promise<void> {
    await this.wait(`to have ${rows} rows`, { ...options, rows, negated: this.isNegated });
  }

  async toHaveCount(count: number, options?: WaitOptions): Promise<void> {
    await this.wait(`to have ${count} matches`, { ...options, count, negated: this.isNegated });
  }
}

/** Assertions that wait until they hold, and throw an `AssertionError` at the timeout. */
export function expect(subject: Locator, message?: string): LocatorAssertions;
export function expect(subject: Window, message?: string): WindowAssertions;
export function expect(subject: Locator | Window, message?: string): LocatorAssertions | WindowAssertions {
  return subject instanceof Locator ? new LocatorAssertions(subject, message) : new WindowAssertions(subject, message);
}
