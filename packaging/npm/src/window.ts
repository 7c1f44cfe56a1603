import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Channel } from "./channel.js";
import type { Commands } from "./commands.js";
import { InvalidArgsError, WindowNotFoundError } from "./errors.js";
import { Container, type Fields, type Locator, type ScreenshotOptions } from "./locator.js";
import type { CallOptions, WaitOptions } from "./options.js";
import type { Acted, Event, Filled, News, WindowInfo } from "./types.js";
import { asText, type Value } from "./values.js";

/** Signs that an app has taken the work. */
export interface Proof extends WaitOptions {
  /** This is there, with `value` and `state` if those are given. */
  shows?: Locator;
  value?: Value;
  state?: string;
  /** A message has this text, in any case. */
  text?: string;
  gone?: Locator;
  /** This table or list has more rows than it had. */
  grown?: Locator;
  /** This field has become empty. */
  cleared?: Locator;
}

/** The events from now on, until the timeout. */
export async function listen(channel: Channel, { timeout, signal }: WaitOptions = {}): Promise<AsyncGenerator<Event>> {
  const stream = randomUUID();
  const next = async (time?: number) => (await channel.call<News>("events", { stream, timeout: time, signal })).data;
  // The first call notes how things are, so that nothing is missed before the iteration begins.
  const first = await next(0);
  const end = timeout === undefined ? undefined : performance.now() + timeout;

  async function* iterate(): AsyncGenerator<Event> {
    yield* first.events;
    let left: number | undefined;
    while (left !== 0) {
      left = end === undefined ? undefined : Math.max(0, end - performance.now());
      yield* (await next(left)).events;
    }
  }
  return iterate();
}

/** A window with its dialogs and menus. Where a name is in both, the dialog in front counts. */
export class Window extends Container {
  /** Every command of the command line, in this window. */
  declare readonly commands: Commands;

  override toString(): string {
    return `window(${JSON.stringify(this.channel.scope.app ?? this.channel.scope.window)})`;
  }

  /** The window without its dialogs: an action waits until it can be done there. */
  get main(): Window {
    return this.within("window:");
  }

  /** As a flow's `in`: an action waits until it can be done in this place, such as `dialog:Save*`. */
  within(place: string): Window {
    return new Window(this.channel.withOptions({ place }));
  }

  /** Whether it is open now, or within the timeout. */
  async exists({ timeout = 0, signal }: WaitOptions = {}): Promise<boolean> {
    try {
      await this.info({ timeout, signal });
      return true;
    } catch (error) {
      if (error instanceof WindowNotFoundError) return false;
      throw error;
    }
  }

  /** Sets fields, options and ticks by their labels, in order. */
  async fill(fields: Fields, options?: CallOptions): Promise<Filled> {
    return await this.fillForm(fields, options);
  }

  /** Presses keys such as `Enter` or `Control+S` in turn, in the front dialog or the window. */
  async press(keys: string | string[], options?: CallOptions): Promise<Acted> {
    return await this.commands.key({ ...options, keys: [keys].flat() });
  }

  /** Chooses an item by a path such as `File > Save As`. */
  async menu(path: string, options?: CallOptions): Promise<Acted> {
    const reply = await this.commands.menu({ ...options, path });
    if ("effect" in reply) return reply;
    const message = `${JSON.stringify(path)} is a menu`;
    throw new InvalidArgsError({ message, hint: "name one of its items; commands.menu lists them" });
  }

  /** As a flow's `expect`: waits until all of this holds, and some of it is new. It needs `Desktop.watch`. */
  async prove({ shows, value, gone, grown, cleared, ...rest }: Proof): Promise<void> {
    await this.commands.expect({
      ...rest,
      target: shows?.selector,
      value: value === undefined ? undefined : asText(value),
      gone: gone?.selector,
      grown: grown?.selector,
      cleared: cleared?.selector,
    });
  }

  /** Its id, title, process, bounds and states as they are now. */
  async info(options: CallOptions = {}): Promise<WindowInfo> {
    return (await this.channel.call<WindowInfo>("window_info", options)).data;
  }

  async title(options?: CallOptions): Promise<string> {
    return (await this.info(options)).title;
  }

  /** Its tree, as `offhand snapshot` prints it. */
  async snapshot(options: CallOptions = {}): Promise<string> {
    return (await this.channel.call("snapshot", options)).text;
  }

  /** A PNG picture of it, or of its modal dialog. */
  async screenshot({ path, ...options }: ScreenshotOptions = {}): Promise<Buffer> {
    return await readFile((await this.commands.shot({ ...options, output: path })).path);
  }

  /** What changes from now on, until the timeout or without end. */
  async events(options?: WaitOptions): Promise<AsyncGenerator<Event>> {
    return await listen(this.channel, options);
  }

  /** Whenever `locator` is there while a call waits for its target, runs `handler` and waits until it has gone. */
  addLocatorHandler(
    locator: Locator,
    handler: (locator: Locator) => Promise<unknown>,
    { times = Number.POSITIVE_INFINITY }: { times?: number } = {},
  ): void {
    const run = async () => {
      await handler(locator);
      await locator.waitFor({ state: "hidden" });
    };
    this.channel.handlers.bySelector.set(locator.selector, { run, times });
  }

  removeLocatorHandler(locator: Locator): void {
    this.channel.handlers.bySelector.delete(locator.selector);
  }

  /** As its close button would. The app may ask about unsaved work. */
  async close(options?: CallOptions): Promise<Acted> {
    return await this.commands.window({ ...options, window: (await this.info(options)).id, op: "close" });
  }

  /** Closes all windows of its app. `force` ends the process, and loses unsaved work. */
  async quit(options?: CallOptions & { force?: boolean }): Promise<Acted> {
    return await this.commands.quit(options);
  }
}
