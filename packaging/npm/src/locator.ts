import { readFile } from "node:fs/promises";
import type { Channel } from "./channel.js";
import { Commands } from "./commands.js";
import { ActionNotSupportedError, InvalidArgsError } from "./errors.js";
import type { CallOptions, Position, WaitOptions } from "./options.js";
import type { Acted, Direction, Element, Filled, Hovered, MouseButton, Reading, Role } from "./types.js";
import { asText, checkExact, quote, recordKeys, type Value } from "./values.js";

export interface PointOptions extends CallOptions {
  position?: Position;
}

export interface ClickOptions extends PointOptions {
  button?: MouseButton;
  clickCount?: number;
}

export interface FillOptions extends CallOptions {
  append?: boolean;
  overwrite?: boolean;
  submit?: boolean;
}

export interface ReadOptions extends CallOptions {
  /** Unless this is false, a text that is masked, cut or read from pixels is an error. */
  exact?: boolean;
}

export interface TableOptions extends ReadOptions {
  /** Only these cells, such as `A1:C20`. */
  range?: string;
}

export interface ScreenshotOptions extends CallOptions {
  path?: string;
}

/** Values by the labels of their fields. An object puts keys that are numbers first, and a Map keeps its order. */
export type Fields = Record<string, Value> | Map<string, Value>;

const point = (position?: Position) => position && `${position.x},${position.y}`;
const named = (role: Role, name?: string) => `${role}:${name === undefined ? "" : quote(name)}`;

/** What has elements in it. A name has to match whole, in any case, and is never a pattern. */
export class Container {
  /** @internal */
  readonly channel: Channel;
  /** The same for the command line, and for `commands`. A window's is empty. */
  readonly selector: string;
  protected readonly commands: Commands;

  /** @internal */
  constructor(channel: Channel, selector = "") {
    this.channel = channel;
    this.selector = selector;
    this.commands = new Commands(channel);
  }

  #inside(selector: string): string {
    return this.selector ? `${this.selector} > ${selector}` : selector;
  }

  /** By a selector of the command line, such as `Shipping > button:Edit` or `dialog:Save*`. */
  locator(selector: string): Locator {
    return new Locator(this.channel, this.#inside(selector));
  }

  getByRole(role: Role, options: { name?: string } = {}): Locator {
    return this.locator(named(role, options.name));
  }

  getByLabel(label: string): Locator {
    return this.locator(quote(label));
  }

  getByText(text: string): Locator {
    return this.locator(quote(text));
  }

  /** By the id that the app's author gave it. */
  getByTestId(testId: string): Locator {
    return this.locator(`#${testId}`);
  }

  button(name?: string): Locator {
    return this.getByRole("button", { name });
  }

  checkbox(name?: string): Locator {
    return this.getByRole("checkbox", { name });
  }

  combobox(name?: string): Locator {
    return this.getByRole("combobox", { name });
  }

  textbox(name?: string): Locator {
    return this.getByRole("textbox", { name });
  }

  table(name?: string): Locator {
    return this.getByRole("table", { name });
  }

  /** By the text of any of its cells. */
  row(text?: string): Locator {
    return this.getByRole("row", { name: text });
  }

  /** By an address such as `B7`. */
  cell(address: string): Locator {
    return this.locator(`cell:$${address}`);
  }

  dialog(title?: string): Dialog {
    return new Dialog(this.channel, this.#inside(named("dialog", title)));
  }

  protected async fillForm(fields: Fields, options?: CallOptions): Promise<Filled> {
    const pairs = fields instanceof Map ? [...fields] : Object.entries(fields);
    const words = pairs.flatMap(([name, value]) => [this.#inside(quote(name)), asText(value)]);
    return await this.commands.fill({ ...options, fields: words });
  }
}

/** Finds its element anew for each call, and waits for it. If several match, the call fails. */
export class Locator extends Container {
  override toString(): string {
    return `locator(${JSON.stringify(this.selector)})`;
  }

  first(): Locator {
    return this.nth(0);
  }

  /** One of the matches, counted from 0 in reading order. */
  nth(index: number): Locator {
    if (
      !Number.isInteger(index) ||
      index < 0 ||
      /\[\d+\]$|(^| > )column:("([^"\\]|\\.)*"|[^>]*)$/s.test(this.selector)
    ) {
      const message = `${this} has no match number ${index}`;
      throw new InvalidArgsError({ message, hint: "count from 0, once, and not columns" });
    }
    return new Locator(this.channel, `${this.selector}[${index + 1}]`);
  }

  /** This row's cell under a column's title. */
  column(title: string): Locator {
    return this.locator(`column:${quote(title)}`);
  }

  async click({ position, clickCount, ...options }: ClickOptions = {}): Promise<Acted> {
    return await this.commands.click({ ...options, target: this.selector, at: point(position), count: clickCount });
  }

  async dblclick(options?: PointOptions): Promise<Acted> {
    return await this.click({ ...options, clickCount: 2 });
  }

  async hover({ position, ...options }: PointOptions = {}): Promise<Hovered> {
    return await this.commands.hover({ ...options, target: this.selector, at: point(position) });
  }

  /** Sets a field, number, option or tick, and reads it back. */
  fill(value: Value, options?: FillOptions): Promise<Acted>;
  /** Sets the fields inside it, in order. */
  fill(fields: Fields, options?: CallOptions): Promise<Filled>;
  async fill(value: Value | Fields, options?: FillOptions): Promise<Acted | Filled> {
    if (typeof value === "object" && value !== null) return await this.fillForm(value, options);
    return await this.commands.type({ ...options, target: this.selector, text: asText(value) });
  }

  /** Types the value of `offhand secret set NAME`, which this program never sees. */
  async fillSecret(name: string, options?: CallOptions & { submit?: boolean }): Promise<Acted> {
    return await this.commands.type({ ...options, target: this.selector, secret: name });
  }

  async clear(options?: CallOptions): Promise<Acted> {
    return await this.fill("", options);
  }

  /** Gives it the focus, and presses keys such as `Enter` or `Control+S` in turn. */
  async press(keys: string | string[], options?: CallOptions): Promise<Acted> {
    return await this.commands.key({ ...options, keys: [keys].flat(), on: this.selector });
  }

  async check(options?: CallOptions): Promise<Acted> {
    return await this.commands.check({ ...options, target: this.selector });
  }

  async uncheck(options?: CallOptions): Promise<Acted> {
    return await this.commands.uncheck({ ...options, target: this.selector });
  }

  async setChecked(checked: boolean, options?: CallOptions): Promise<Acted> {
    return await (checked ? this.check(options) : this.uncheck(options));
  }

  /** Picks an option, tab or row in it by its text, or a path in a tree. */
  async selectOption(option: string, options?: CallOptions): Promise<Acted> {
    return await this.commands.select({ ...options, target: this.selector, option });
  }

  /** Selects this row, tab or option. */
  async select(options?: CallOptions): Promise<Acted> {
    return await this.commands.select({ ...options, target: this.selector });
  }

  async focus(options?: CallOptions): Promise<Acted> {
    return await this.commands.do({ ...options, target: this.selector, action: "focus" });
  }

  async expand(options?: CallOptions): Promise<Acted> {
    return await this.commands.do({ ...options, target: this.selector, action: "expand" });
  }

  async collapse(options?: CallOptions): Promise<Acted> {
    return await this.commands.do({ ...options, target: this.selector, action: "collapse" });
  }

  async scroll(direction: Direction, notches?: number, options?: CallOptions): Promise<Acted> {
    return await this.commands.scroll({ ...options, target: this.selector, direction, amount: notches });
  }

  async dragTo(target: Locator, options?: CallOptions): Promise<Acted> {
    const [own, other] = [this.channel.scope, target.channel.scope];
    if (own.app !== other.app || own.window !== other.window) {
      const message = "the two locators are of different windows";
      throw new InvalidArgsError({ message, hint: "pass their refs to commands.drag" });
    }
    return await this.commands.drag({ ...options, from: this.selector, to: target.selector });
  }

  async #read({ exact = true, ...options }: TableOptions = {}): Promise<Reading> {
    const reading = await this.commands.read({ ...options, target: this.selector });
    if (exact) checkExact(reading);
    return reading;
  }

  /** All of its text. */
  async innerText(options?: ReadOptions): Promise<string> {
    return (await this.#read(options)).text;
  }

  async inputValue(options?: ReadOptions): Promise<string> {
    return await this.innerText(options);
  }

  async #readTable(options?: TableOptions): Promise<{ header: string[]; rows: string[][] }> {
    const { header, rows } = await this.#read(options);
    if (!rows) throw new InvalidArgsError({ message: `${this} is no table`, hint: "name the table itself" });
    return { header: header ?? [], rows };
  }

  /** The cells of a table, also those out of view. */
  async rows(options?: TableOptions): Promise<string[][]> {
    return (await this.#readTable(options)).rows;
  }

  /** The rows of a table by the titles of its columns. */
  async records(options?: TableOptions): Promise<Record<string, string>[]> {
    const { header, rows } = await this.#readTable(options);
    const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
    const keys = recordKeys(header, width);
    return rows.map((row) => Object.fromEntries(keys.map((key, index) => [key, row[index] ?? ""])));
  }

  /** Its role, name, value, states, bounds and ref as they are now. */
  async element(options?: WaitOptions): Promise<Element> {
    return (await this.commands.wait({ ...options, target: this.selector })).target as Element;
  }

  async isEnabled(options?: WaitOptions): Promise<boolean> {
    return !(await this.element(options)).states.includes("disabled");
  }

  async isChecked(options?: WaitOptions): Promise<boolean> {
    const { states } = await this.element(options);
    if (states.includes("unknown")) {
      const message = "the app does not tell whether it is on";
      throw new ActionNotSupportedError({ message, hint: "a screenshot shows it" });
    }
    return states.includes("checked");
  }

  /** Whether anything matches once the window has settled, or within the timeout. */
  async exists(options?: WaitOptions): Promise<boolean> {
    const channel = this.channel.withOptions({ timeout: undefined });
    return (await channel.call<{ exists: boolean }>("exists", { ...options, target: this.selector })).data.exists;
  }

  /** How many elements match now. */
  async count(options?: WaitOptions): Promise<number> {
    return (await this.channel.call<{ count: number }>("count", { ...options, target: this.selector })).data.count;
  }

  async all(options?: WaitOptions): Promise<Locator[]> {
    return Array.from({ length: await this.count(options) }, (_, index) => this.nth(index));
  }

  async waitFor({ state = "visible", ...options }: WaitOptions & { state?: "visible" | "hidden" } = {}): Promise<void> {
    await this.commands.wait({ ...options, target: this.selector, count: state === "visible" ? undefined : 0 });
  }

  /** Its tree, as `offhand snapshot` prints it. */
  async snapshot(options?: CallOptions): Promise<string> {
    return (await this.channel.call("snapshot", { ...options, root: this.selector })).text;
  }

  /** A PNG picture of it. */
  async screenshot({ path, ...options }: ScreenshotOptions = {}): Promise<Buffer> {
    return await readFile((await this.commands.shot({ ...options, target: this.selector, output: path })).path);
  }
}

/** A dialog of a window. */
export class Dialog extends Locator {
  /** Presses keys in it, once it is in front. */
  override async press(keys: string | string[], options?: CallOptions): Promise<Acted> {
    const commands = new Commands(this.channel.withOptions({ place: this.selector }));
    return await commands.key({ ...options, keys: [keys].flat() });
  }
}
