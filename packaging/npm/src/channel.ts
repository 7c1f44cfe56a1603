import type { Bridge, Reply } from "./bridge.js";
import { NotActionableError } from "./errors.js";
import type { CallOptions } from "./options.js";
import type { WindowInfo } from "./types.js";

/** A dialog that comes back more often than this during one call is an error. */
const MAX_INTERRUPTIONS = 20;
/** These can do without the window, so they do not wait for it. */
const WINDOWLESS = ["exists", "events", "window"];

/** Which window is meant. Once it has been found this is its id, since its title may change. */
export interface Scope {
  window?: string;
  app?: string;
}

function isUnresolved({ window, app }: Scope): boolean {
  return (window ?? app) !== undefined && !/^w\d+$/.test(window ?? "");
}

/** The options of each call. */
export interface Defaults {
  timeout?: number;
  place?: string;
  /** Which desktop of a run over rows is meant. */
  job?: { run: string; number: number };
}

export interface Handlers {
  bySelector: Map<string, { run(): Promise<void>; times: number }>;
  isRunning: boolean;
}

export function inSnakeCase(args: object): object {
  const rename = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [rename(name), value]));
}

/** The way of every call into one window or desktop, with the handlers for dialogs that may come. */
export class Channel {
  constructor(
    readonly bridge: Bridge,
    readonly defaults: Defaults = {},
    readonly scope: Scope = {},
    readonly handlers: Handlers = { bySelector: new Map(), isRunning: false },
  ) {}

  withOptions(options: Defaults): Channel {
    return new Channel(this.bridge, { ...this.defaults, ...options }, this.scope, this.handlers);
  }

  /** `params` has the command's arguments and the call's options. */
  async call<Data>(command: string, params: object): Promise<Reply<Data>> {
    const { timeout = this.defaults.timeout, foreground, confirm, signal, ...args }: CallOptions = params;
    if (isUnresolved(this.scope) && !WINDOWLESS.includes(command)) {
      const lookup = { ...this.scope, timeout, job: this.defaults.job };
      const found = await this.bridge.send<WindowInfo>("window_info", {}, lookup, signal);
      this.scope.window = found.data.id;
    }
    for (let interruptions = 0; ; interruptions++) {
      const watched = this.handlers.isRunning ? [] : [...this.handlers.bySelector.keys()];
      const options = { ...this.defaults, ...this.scope, timeout, foreground, confirm, yields_to: watched };
      try {
        return await this.bridge.send<Data>(command, inSnakeCase(args), options, signal);
      } catch (error) {
        if (!(error instanceof NotActionableError)) throw error;
        const selector = error.candidates[0]?.handler;
        // Setting the first fields of a form again does no harm.
        const mayRepeat = error.retry === "safe" || command === "fill";
        if (typeof selector !== "string" || !mayRepeat || interruptions === MAX_INTERRUPTIONS) throw error;
        await this.#handle(selector);
      }
    }
  }

  async #handle(selector: string): Promise<void> {
    const handler = this.handlers.bySelector.get(selector);
    // Another call has come first.
    if (!handler || this.handlers.isRunning) return;
    handler.times -= 1;
    if (handler.times <= 0) this.handlers.bySelector.delete(selector);
    this.handlers.isRunning = true;
    try {
      await handler.run();
    } finally {
      this.handlers.isRunning = false;
    }
  }
}
