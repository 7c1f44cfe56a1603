import { AssertionError } from "node:assert";
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Bridge } from "./bridge.js";
import { type Defaults, inSnakeCase } from "./channel.js";
import type { Desktop } from "./desktop.js";
import { OffhandError } from "./error.js";
import type { Ran, RowOutcome } from "./types.js";
import { asText, type Value } from "./values.js";

/** The run refuses more. */
const MAX_JOBS = 64;

/** A CSV, .xlsx or .ods file, or the rows themselves. */
export type Rows<Column extends string> = string | Iterable<Record<Column, Value>>;

export interface Row<Column extends string = string> {
  /** By their columns. */
  readonly cells: Readonly<Record<Column, string>>;
  /** From 1. */
  readonly number: number;
  /** The number of its desktop, from 1. */
  readonly job: number;
  /** Columns to add to the result file. They are kept also if the row fails. */
  readonly results: Record<string, unknown>;
}

export type RowFunction<Column extends string = string> = (desktop: Desktop, row: Row<Column>) => Promise<unknown>;
export type JobFunction = (desktop: Desktop, job: number) => Promise<unknown>;

/** The other functions of a run, and the flags of `offhand run --each`. */
export interface RowOptions<Column extends string = string> {
  setup?: JobFunction;
  teardown?: JobFunction;
  onFailure?: RowFunction<Column>;
  /** The columns that a row is to have. They also tell the sheet and the header. By default a row has all. */
  columns?: readonly Column[];
  sheet?: string;
  encoding?: string;
  /** Rows to enter although they look like no data. */
  accept?: number[];
  out?: string;
  html?: string;
  junit?: string;
  resume?: boolean;
  redo?: number[];
  restart?: boolean;
  keepGoing?: boolean;
  limit?: number;
  jobs?: number;
  keepFailed?: boolean;
  shard?: string;
  /** What the journal and the reports know the job by. By default the program's file and the function's name. */
  name?: string;
  /** Stops the run after the current row and the teardown. */
  signal?: AbortSignal;
}

export type Job = NonNullable<Defaults["job"]>;

/** The function that is to run now. */
interface Due {
  role: "setup" | "row" | "on_failure" | "teardown";
  desktop: string | null;
  row: number | null;
  cells: [string, string][];
}

/** Without the halves of characters, which are no Unicode. */
function unicode(text: unknown): string {
  return Buffer.from(String(text)).toString();
}

/** A column that is not there would otherwise be typed as "undefined". */
function strictCells(cells: Due["cells"]): Record<string, string> {
  return new Proxy(Object.fromEntries(cells), {
    get(known, column) {
      // The language itself asks any object for these.
      const isColumn = typeof column === "string" && column !== "then" && column !== "toJSON";
      if (isColumn && !(column in known)) throw new RangeError(`the row has no column ${JSON.stringify(column)}`);
      return Reflect.get(known, column);
    },
  });
}

function describe(raised: unknown): object {
  if (raised instanceof OffhandError) {
    const { code, retry, reason, hint, candidates } = raised;
    return { error: { code, retry, candidates, message: unicode(reason), hint: unicode(hint) } };
  }
  return raised instanceof AssertionError ? { assertion: unicode(raised.message) } : { other: unicode(raised) };
}

/** The last line of the program that was under way. */
function placeOf(raised: unknown): string | undefined {
  const lines = raised instanceof Error ? (raised.stack ?? "").split("\n") : [];
  const isOwn = (line: string) => /^\s+at .*:\d+:\d+\)?$/.test(line) && !/[( ]node:/.test(line);
  const frame = lines.find((line) => isOwn(line) && !line.includes(__dirname));
  return frame && unicode(basename(frame).replace(/:\d+\)?$/, ""));
}

function tableArguments(rows: Rows<string>, flags: object): object {
  if (typeof rows === "string") return { run: { ...flags, each: rows } };
  const texts = (row: Record<string, Value>) => Object.entries(row).map(([name, value]) => [name, asText(value)]);
  return { run: flags, records: Array.from(rows, (row) => Object.fromEntries(texts(row))) };
}

/** The program's side of a run over rows. The run itself is in offhand, and says which function is due. */
export class Run {
  readonly #name = randomUUID();
  #firstRaised?: unknown;

  constructor(
    readonly bridge: Bridge,
    readonly desktopOf: (job: Job, name: string | null) => Desktop,
    readonly enter: RowFunction,
    readonly options: RowOptions,
  ) {}

  async over(rows: Rows<string>): Promise<RowOutcome[]> {
    const { setup, teardown, onFailure, columns, accept, name, signal, ...flags } = this.options;
    const file = name ?? `${process.argv[1] ?? ""}:${this.enter.name}`;
    const table = tableArguments(rows, { ...inSnakeCase(flags), file, accept: accept?.map(String) });
    const present = { has_setup: !!setup, has_teardown: !!teardown, has_on_failure: !!onFailure };
    const ran = this.bridge.send<Ran>("run_rows", { ...table, ...present, columns }, { job: this.#job(1) }, signal);
    const serving = Array.from({ length: Math.min(flags.jobs ?? 1, MAX_JOBS) }, (_, index) => this.#serve(index + 1));
    try {
      // If the connection ends, the run's own reply says what that means for its rows.
      const [{ data }] = await Promise.all([ran, Promise.all(serving).catch(() => this.#leave())]);
      return data.rows ?? [];
    } catch (error) {
      if (error instanceof OffhandError) error.cause = this.#firstRaised;
      throw error;
    }
  }

  async #leave(): Promise<void> {
    await this.bridge.send("leave_rows", {}, { job: this.#job(1) }).catch(() => {});
  }

  #job(number: number): Job {
    return { run: this.#name, number };
  }

  async #serve(number: number): Promise<void> {
    const job = this.#job(number);
    let desktop: Desktop | undefined;
    let ended = {};
    while (true) {
      const { data: due } = await this.bridge.send<Due | null>("next_function", ended, { job });
      if (!due) return;
      desktop ??= this.desktopOf(job, due.desktop);
      ended = await this.#call(due, desktop, number);
    }
  }

  async #call(due: Due, desktop: Desktop, job: number): Promise<object> {
    const row: Row = { cells: strictCells(due.cells), number: due.row ?? 0, job, results: {} };
    let failure = {};
    try {
      if (due.role === "row") await this.enter(desktop, row);
      else if (due.role === "on_failure") await this.options.onFailure?.(desktop, row);
      else await this.options[due.role]?.(desktop, job);
    } catch (raised) {
      this.#firstRaised ??= raised;
      failure = { raised: describe(raised), place: placeOf(raised) };
    }
    const results = Object.entries(row.results).filter(([, value]) => value !== undefined && value !== null);
    return { ...failure, results: results.map((pair) => pair.map(unicode)) };
  }
}
