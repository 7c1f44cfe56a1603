/** What every call takes. */
export interface CallOptions {
  /** How long to wait, in milliseconds. */
  timeout?: number;
  /** Borrow the person's pointer and focus where nothing else works. */
  foreground?: boolean;
  /** Confirm an action that asks for it. */
  confirm?: boolean;
  /** Gives the call up. An action may have reached the app by then. */
  signal?: AbortSignal;
}

export type WaitOptions = Pick<CallOptions, "timeout" | "signal">;

/** A point, in pixels from an element's corner. */
export interface Position {
  x: number;
  y: number;
}
