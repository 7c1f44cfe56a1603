// A function for each row. What the run says is held against what the app has stored.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Desktop, OffhandError, type Ran, type Row } from "offhand";
import { PATIENTLY, ROOT } from "./support.mjs";

const BOOKINGS = join(ROOT, "crates/offhand/tests/apps/bookings");

function table(...memos: string[]) {
  return memos.map((memo, index) => ({ Code: index + 1, Memo: memo }));
}

function stored(log: string): string[] {
  const lines = readFileSync(log, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line)[1]);
}

async function book(desktop: Desktop, row: Row) {
  const form = desktop.window({ app: "bookings" });
  await form.fill(row.cells);
  if (row.cells.Memo === "typo") await form.getByLabel("Customer").fill(row.cells.Costumer);
  row.results.Job = row.job;
  await form.button("Save").click();
  await form.prove({ text: "Booked" });
}

test("rows on a private desktop of the run end as the app has them", async () => {
  const log = join(mkdtempSync(join(tmpdir(), "rows-")), "log");
  await using desktop = await Desktop.connect(PATIENTLY);
  const setup = (own: Desktop) => own.launch(BOOKINGS, [log], PATIENTLY);
  const running = desktop.runRows(table("", "typo", "refuse", ""), book, { setup, jobs: 1, keepGoing: true });
  const error = await running.catch((error) => error);
  assert.ok(error instanceof OffhandError && error.cause instanceof RangeError, String(error));
  const rows = (error.data as Ran).rows ?? [];
  assert.deepEqual(
    rows.map((row) => row.status),
    ["ok", "failed", "in_doubt", "ok"],
  );
  assert.match(rows[1].error?.message ?? "", /^rows\.test\.mjs:\d+: RangeError: the row has no column "Costumer"/);
  assert.deepEqual(rows[0].read, [{ step: "Job", text: "1" }]);
  assert.deepEqual(stored(log), ["1", "4"]);
});

test("a signal stops the run after its row, and a resume does the rest", async () => {
  const folder = mkdtempSync(join(tmpdir(), "rows-"));
  await using desktop = await Desktop.private(PATIENTLY);
  await desktop.launch(BOOKINGS, [join(folder, "log")], PATIENTLY);
  const stopper = new AbortController();
  const enter = (own: Desktop, row: Row) => {
    stopper.abort();
    return book(own, row);
  };
  const options = { out: join(folder, "done.csv"), resume: true };
  await assert.rejects(desktop.runRows(table("", ""), enter, { ...options, signal: stopper.signal }), {
    name: "AbortError",
  });
  assert.deepEqual(stored(join(folder, "log")), ["1"]);
  await desktop.runRows(table("", ""), enter, options);
  assert.deepEqual(stored(join(folder, "log")), ["1", "2"]);
});
