import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Desktop } from "offhand";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
/** The machine may be busy. */
export const PATIENTLY = { timeout: 60_000 };
/** For a call that is meant to run out of time. */
export const BRIEFLY = { timeout: 300 };

export async function until(condition: () => boolean | Promise<boolean>): Promise<void> {
  const end = performance.now() + PATIENTLY.timeout;
  while (!(await condition())) {
    if (performance.now() > end) throw new Error("it never happened");
    await setTimeout(20);
  }
}

export function cli(...words: string[]): string {
  return execFileSync(process.env.OFFHAND_BINARY ?? "offhand", ["--json", ...words], { encoding: "utf8" });
}

/** Opens one of the apps that log what they do, until the test ends. */
export async function openForm(test: TestContext, desktop: Desktop, app: string, ...args: string[]) {
  const log = join(mkdtempSync(join(tmpdir(), "form-")), "log");
  const window = await desktop.launch(join(ROOT, "crates/offhand/tests/apps", app), [log, ...args], PATIENTLY);
  test.after(() => window.quit({ force: true, confirm: true }));
  const text = () => (existsSync(log) ? readFileSync(log, "utf8") : "");
  const entries = () => text().split("\n").slice(0, -1);
  const logged = (event: string) =>
    entries()
      .map((line) => JSON.parse(line))
      .filter((entry) => entry.event === event);
  return { window, text, logged };
}
