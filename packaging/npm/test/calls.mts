// The TypeScript side of bench/calls.py. For each line of input it makes that call, and prints the seconds it took.

import { createInterface } from "node:readline";
import { Desktop } from "offhand";

const desktop = await Desktop.connect({ timeout: 60_000 });
const field = desktop.window().textbox("Customer");
for await (const line of createInterface(process.stdin)) {
  const times = [];
  const [command, count] = line.split(" ");
  while (times.length < Number(count)) {
    const began = performance.now();
    await (command === "status" ? desktop.commands.status() : field.inputValue());
    times.push((performance.now() - began) / 1000);
  }
  console.log(JSON.stringify(times));
}
await desktop.close();
