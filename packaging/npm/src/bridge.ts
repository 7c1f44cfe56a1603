import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { findBinary } from "./binary.js";
import { type ErrorDetails, OffhandError } from "./error.js";
import { ERROR_CLASSES, InternalError, NotRunningError } from "./errors.js";
import type { Code } from "./types.js";

export interface Reply<Data> {
  data: Data;
  /** The same as the command line prints it. */
  text: string;
}

interface Line extends Reply<unknown> {
  /** A line without one tells why the process ends. */
  id?: number;
  error: (ErrorDetails & { code: Code }) | null;
}

interface Pending {
  resolve(reply: Reply<unknown>): void;
  reject(error: unknown): void;
}

/** Runs `offhand bridge`, which carries out every call, and ends when its input closes. */
export class Bridge {
  readonly #child: ChildProcess;
  readonly #input: Socket;
  readonly #output: Socket;
  readonly #pending = new Map<number, Pending>();
  readonly #ended: Promise<void>;
  #lastId = 0;
  #isClosed = false;
  #failure?: OffhandError;

  constructor(flags: string[]) {
    const program = process.env.OFFHAND_BINARY || findBinary();
    // In a group of its own it outlives Ctrl+C, and can take a private desktop down.
    this.#child = spawn(program, ["bridge", "--json", ...flags], {
      stdio: ["pipe", "pipe", "inherit"],
      detached: true,
      windowsHide: true,
    });
    this.#input = this.#child.stdin as Socket;
    this.#output = this.#child.stdout as Socket;
    // If the process has ended, `#end` fails the call.
    this.#input.on("error", () => {});
    this.#child.on("error", (cause) => {
      const message = `cannot start ${program}: ${cause.message}`;
      this.#failure = new NotRunningError({ message, hint: "install offhand again" });
    });
    this.#ended = new Promise((resolve) => {
      this.#child.on("close", (status, signal) => resolve(this.#end(signal ?? status)));
    });
    this.#readReplies();
  }

  async send<Data>(command: string, args: object, options: object, signal?: AbortSignal): Promise<Reply<Data>> {
    signal?.throwIfAborted();
    if (this.#isClosed) {
      throw this.#failure ?? new NotRunningError({ message: "this Desktop is closed", hint: "make a new one" });
    }
    const id = ++this.#lastId;
    const line = JSON.stringify({ id, command, args, options, cwd: process.cwd() });
    const reply = new Promise<Reply<unknown>>((resolve, reject) => this.#pending.set(id, { resolve, reject }));
    const cancel = () => {
      if (!this.#isClosed) this.#input.write(`${JSON.stringify({ id, command: "cancel" })}\n`);
    };
    signal?.addEventListener("abort", cancel);
    this.#holdProgram();
    this.#input.write(`${line}\n`);
    try {
      return (await reply) as Reply<Data>;
    } catch (error) {
      signal?.throwIfAborted();
      // Its own stack is that of the reader, which does not show the caller.
      if (error instanceof Error) Error.captureStackTrace(error);
      throw error;
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#pending.delete(id);
      this.#holdProgram();
    }
  }

  /** Gives up the calls under way, and waits for the process to end. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#holdProgram();
    this.#input.end();
    await this.#ended;
    if (this.#failure) throw this.#failure;
  }

  /** An idle connection does not keep the program from ending. */
  #holdProgram(): void {
    const isBusy = this.#pending.size > 0 || this.#isClosed;
    for (const handle of [this.#child, this.#input, this.#output]) {
      if (isBusy) handle.ref();
      else handle.unref();
    }
  }

  /** Not by `readline`, which also ends a line at U+2028 in an app's text. */
  #readReplies(): void {
    let partial = "";
    this.#output.setEncoding("utf8").on("data", (chunk: string) => {
      const [first, ...rest] = chunk.split("\n");
      const lines = [partial + first, ...rest];
      partial = lines.pop() ?? "";
      for (const line of lines) this.#deliver(JSON.parse(line));
    });
  }

  #deliver({ id, data, text, error }: Line): void {
    const kind = error && ERROR_CLASSES[error.code];
    const failure = error && (kind ? new kind({ ...error, data }) : new OffhandError(error.code, error));
    if (id === undefined) this.#failure = failure ?? undefined;
    else if (failure) this.#pending.get(id)?.reject(failure);
    else this.#pending.get(id)?.resolve({ data, text });
  }

  #end(status: string | number | null): void {
    this.#isClosed = true;
    const message = `offhand has ended with status ${status}`;
    const lost = new InternalError({ message, hint: "look at the app before you go on", retry: "unsafe" });
    for (const call of this.#pending.values()) call.reject(this.#failure ?? lost);
  }
}
