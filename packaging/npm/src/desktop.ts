/// <reference lib="esnext.disposable" preserve="true" />
/// <reference types="node" preserve="true" />

import { readFile } from "node:fs/promises";
import { Bridge } from "./bridge.js";
import { Channel } from "./channel.js";
import { Commands } from "./commands.js";
import type { ScreenshotOptions } from "./locator.js";
import type { CallOptions, WaitOptions } from "./options.js";
import { type Job, type RowFunction, type RowOptions, type Rows, Run } from "./rows.js";
import type { Event, Launched, RowOutcome } from "./types.js";
import { listen, Window } from "./window.js";

export interface DesktopOptions {
  /** The default for calls into its windows, in milliseconds. */
  timeout?: number;
  /** A name or file that narrows the profile in force. */
  profile?: string;
}

export interface WindowQuery {
  /** A part of its title, or its id. */
  title?: string;
  /** The app's name or process id. */
  app?: string | number;
}

export interface LaunchOptions extends CallOptions {
  cwd?: string;
  /** Added to this program's variables. */
  env?: Record<string, string>;
}

export interface Tool {
  name: string;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
}

export interface ToolDefinitions {
  /** For the system prompt. It explains the arguments that all tools share. */
  instructions: string;
  tools: Tool[];
}

export interface ToolResult {
  text: string;
  isError: boolean;
  image?: Buffer;
  mimeType?: string;
}

interface ListedTools {
  instructions: string;
  tools: { name: string; description: string; input_schema: Tool["inputSchema"] }[];
}

interface CalledTool {
  text: string;
  is_error: boolean;
  image?: { data: string; mimeType: string } | null;
}

/** The connection to one desktop. */
export class Desktop {
  /** Every command of the command line. One that needs a window takes the one that was last used. */
  readonly commands: Commands;
  /** The name of a private desktop, as `offhand desktop view` takes it. */
  readonly name: string | null;
  readonly #channel: Channel;
  readonly #timeout?: number;

  private constructor(channel: Channel, name: string | null, timeout?: number) {
    this.commands = new Commands(channel);
    this.name = name;
    this.#channel = channel;
    this.#timeout = timeout;
  }

  /** The desktop that this program is on, or the private one of this `name` or of `OFFHAND_DESKTOP`. */
  static async connect(options: DesktopOptions & { name?: string; foreground?: boolean } = {}): Promise<Desktop> {
    const flags = options.name === undefined ? [] : [`--desktop=${options.name}`];
    return await Desktop.#open(options.foreground ? [...flags, "--foreground"] : flags, options);
  }

  /** A new desktop without a screen. It ends with all its apps on `close`, or when this program ends. */
  static async private(options: DesktopOptions & { size?: { width: number; height: number } } = {}): Promise<Desktop> {
    const size = options.size ? [`--size=${options.size.width}x${options.size.height}`] : [];
    return await Desktop.#open(["--private", ...size], options);
  }

  static async #open(flags: string[], { profile, timeout }: DesktopOptions): Promise<Desktop> {
    const channel = new Channel(new Bridge(profile === undefined ? flags : [...flags, `--profile=${profile}`]));
    const { data } = await channel.call<{ desktop: string | null }>("hello", {});
    return new Desktop(channel, data.desktop, timeout);
  }

  /** Gives up the calls under way, and releases held keys. A desktop from `private` ends. */
  async close(): Promise<void> {
    await this.#channel.bridge.close();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  /** The one window with this id or this in its title, or of this app. The first call waits for it. */
  window(which: string | WindowQuery = {}): Window {
    const { title, app } = typeof which === "string" ? { title: which, app: undefined } : which;
    const defaults = { ...this.#channel.defaults, timeout: this.#timeout };
    return new Window(new Channel(this.#channel.bridge, defaults, { window: title, app: app?.toString() }));
  }

  /** Waits for a window or a dialog, and gives the window that it is or belongs to. */
  async waitForWindow({ title, app, ...options }: WindowQuery & WaitOptions): Promise<Window> {
    const info = await this.window({ title, app }).info(options);
    return this.window(info.owner ?? info.id);
  }

  /** The open windows without their dialogs, front first. */
  async windows(options?: CallOptions): Promise<Window[]> {
    const { windows } = await this.commands.windows(options);
    return windows.filter((window) => window.owner === null).map((window) => this.window(window.id));
  }

  /** Starts an app, and gives its window once that has loaded. */
  async launch(app: string, args: string[] = [], { cwd, env, ...options }: LaunchOptions = {}): Promise<Window> {
    const variables = Object.entries({ ...process.env, ...env }).filter(([, value]) => value !== undefined);
    const { data } = await this.#channel.call<Launched>("launch", {
      ...options,
      app,
      args,
      folder: cwd,
      env: variables,
    });
    return this.window(data.window.owner ?? data.window.id);
  }

  /** A PNG picture of all windows that the profile lets this program see. */
  async screenshot({ path, ...options }: ScreenshotOptions = {}): Promise<Buffer> {
    return await readFile((await this.commands.shot({ ...options, screen: true, output: path })).path);
  }

  /** Windows and notifications as they come and go from now on, until the timeout or without end. */
  async events(options?: WaitOptions): Promise<AsyncGenerator<Event>> {
    return await listen(this.#channel, options);
  }

  /** Notes what the apps show during `work`, so that `Window.prove` can tell what is new. */
  async watch<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.#channel.call("begin_watch", {});
    try {
      return await work();
    } finally {
      await this.#channel.call("end_watch", {});
    }
  }

  /** Calls `enter` for each row, as `offhand run --each` plays a flow. Unless all end ok it throws an error. */
  async runRows<Column extends string>(
    rows: Rows<Column>,
    enter: RowFunction<Column>,
    options: RowOptions<Column> = {},
  ): Promise<RowOutcome[]> {
    const desktopOf = (job: Job, name: string | null) =>
      name === null ? this : new Desktop(this.#channel.withOptions({ job }), name, this.#timeout);
    return await new Run(this.#channel.bridge, desktopOf, enter, options).over(rows);
  }

  /** The tools of the MCP server, for an agent framework that does not speak MCP. */
  async listTools(): Promise<ToolDefinitions> {
    const { instructions, tools } = (await this.#channel.call<ListedTools>("list_tools", {})).data;
    return { instructions, tools: tools.map(({ input_schema, ...tool }) => ({ ...tool, inputSchema: input_schema })) };
  }

  /** Runs a model's call, confined as over MCP. A failure is a result for the model to read. */
  async callTool(name: string, args: unknown, { signal }: { signal?: AbortSignal } = {}): Promise<ToolResult> {
    const { data } = await this.#channel.call<CalledTool>("call_tool", { name, arguments: args ?? {}, signal });
    const image = data.image && { image: Buffer.from(data.image.data, "base64"), mimeType: data.image.mimeType };
    return { text: data.text, isError: data.is_error, ...image };
  }
}
