#!/usr/bin/env node
// Runs the program from this platform's package, and ends as it ends.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

const { findBinary } = require("./dist/binary.js");

const windows = process.platform === "win32";

/**
 * @param {string} message
 * @param {string} hint
 * @returns {never}
 */
function fail(message, hint) {
  console.error(`offhand: ${message}\nhint: ${hint}`);
  process.exit(127);
}

/** @returns {string} The program's path. */
function locate() {
  try {
    return findBinary();
  } catch (error) {
    const { reason, hint } = /** @type {import("./dist/error.js").OffhandError} */ (error);
    fail(reason, hint);
  }
}

const program = locate();
// A terminal sends these to the program itself, which would get them twice.
const fromTerminal = windows || [0, 1, 2].some(isatty) ? ["SIGINT", "SIGQUIT"] : [];
/** @type {NodeJS.Signals[]} */
const signals = windows ? ["SIGINT"] : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"];
// Before the start, so that no signal ends the launcher and leaves the program.
for (const signal of signals) process.on(signal, () => fromTerminal.includes(signal) || child.kill(signal));

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (cause) => fail(`cannot run ${program}: ${cause.message}`, "install offhand again"));
child.on("exit", (status, signal) => {
  // Node has its own use for some other signals, so a shell's number stands in for those.
  process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? 1);
  if (signal && signals.includes(signal)) process.removeAllListeners(signal).kill(process.pid, signal);
});
