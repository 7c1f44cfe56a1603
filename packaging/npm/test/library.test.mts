// The library on real apps. What happened is judged by the app's own log. Run by scripts/test-libraries.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import * as offhand from "offhand";
import { Desktop, expect } from "offhand";
import { BRIEFLY, cli, openForm, PATIENTLY, until } from "./support.mjs";

const desktop = await Desktop.private(PATIENTLY);
after(() => desktop.close());

test("each command of the table is a method, and each code a class", () => {
  const schema = JSON.parse(cli("api-schema")).data;
  const methods = Object.getOwnPropertyNames(offhand.Commands.prototype).filter((name) => name !== "constructor");
  assert.deepEqual(
    methods,
    schema.commands.map((command: { name: string }) => command.name),
  );
  const error = new offhand.MismatchError({ message: "it holds 1234", hint: "shorten it", retry: "unsafe" });
  assert.ok(error instanceof offhand.OffhandError);
  assert.deepEqual([error.name, error.code, error.retry], ["MismatchError", "MISMATCH", "unsafe"]);
});

test("a form is filled and the app saves it", async (t) => {
  const { window, logged } = await openForm(t, desktop, "orders-gtk3");
  const notes = 'Zoë "Z" \\ > \u2028 Lee';
  await window.fill({ Customer: "Ada", Country: "Japan", Quantity: 3, Express: true });
  await window.getByLabel("Notes").fill(notes);
  await window.button("Save").click();
  await expect(window).toContainText("Order saved");
  const saved = { event: "save", customer: "Ada", pin: "", quantity: 3, country: "Japan", express: true, notes };
  assert.deepEqual(logged("save"), [saved]);
  assert.equal(await window.getByLabel("Notes").inputValue(), notes);
  assert.equal((await window.screenshot()).subarray(1, 4).toString(), "PNG");
  assert.deepEqual((await window.table().records())[19], { Order: "A-00020", Buyer: "Buyer 20", Total: "140.50" });
});

test("a locator is strict, its name is no pattern, and a risky click needs confirming", async (t) => {
  const { window, logged } = await openForm(t, desktop, "orders-gtk3");
  const edit = window.button("Edit");
  await assert.rejects(edit.click(BRIEFLY), (error) => {
    assert.ok(error instanceof offhand.AmbiguousError);
    assert.deepEqual([error.retry, error.candidates.length], ["safe", 2]);
    assert.match(error.stack ?? "", /library\.test\.mjs/);
    return true;
  });
  await edit.nth(1).click();
  assert.deepEqual(logged("edit"), [{ event: "edit", address: "Shipping" }]);
  for (const name of ["Sav*", "e1", 'Billing" > "Edit']) assert.equal(await window.getByText(name).exists(), false);
  await assert.rejects(window.textbox("Customer").fill(Number.NaN), offhand.InvalidArgsError);
  await assert.rejects(window.textbox("Customer").fill("\ud800"), offhand.InvalidArgsError);
  await assert.rejects(window.button("Delete all").click(), offhand.NeedsConfirmationError);
  assert.deepEqual(logged("reached"), []);
});

test("each assertion holds and its opposite fails", async (t) => {
  const { window } = await openForm(t, desktop, "orders-gtk3");
  type Claim = (that: offhand.LocatorAssertions, options?: offhand.WaitOptions) => Promise<void>;
  await window.fill({ Customer: "Ada", Express: true });
  const claims: [offhand.Locator, Claim][] = [
    [window.textbox("Customer"), (that, options) => that.toHaveValue("Ada", options)],
    [window.textbox("Customer"), (that, options) => that.toContainText("ad", options)],
    [window.textbox("Code"), (that, options) => that.toBeEmpty(options)],
    [window.checkbox("Express"), (that, options) => that.toBeChecked(options)],
    [window.button("Archive"), (that, options) => that.toBeDisabled(options)],
    [window.button("Save"), (that, options) => that.toBeEnabled(options)],
    [window.button("Save"), (that, options) => that.toBeVisible(options)],
    [window.dialog(), (that, options) => that.toBeHidden(options)],
    [window.table(), (that, options) => that.toHaveRows(20, options)],
    [window.button("Edit"), (that, options) => that.toHaveCount(2, options)],
  ];
  for (const [locator, claim] of claims) {
    await claim(expect(locator));
    await assert.rejects(claim(expect(locator).not, BRIEFLY), { name: "AssertionError", message: /^expected .* not / });
  }
});

test("a handler answers a dialog, and events tell of it", async (t) => {
  const { window, logged } = await openForm(t, desktop, "orders-gtk3");
  const events = await window.events(PATIENTLY);
  window.addLocatorHandler(window.dialog("Clean up"), (dialog) => dialog.button("Keep").click());
  await window.menu("File > Clean up");
  let opened: string | undefined;
  for await (const event of events) {
    if (event.event !== "opened") continue;
    opened = event.window.title;
    break;
  }
  assert.equal(opened, "Clean up");
  await window.button("Save").click();
  assert.deepEqual([logged("save").length, logged("reached").length], [1, 0]);
});

test("an aborted action never happens", async (t) => {
  const { window } = await openForm(t, desktop, "orders-gtk3");
  const click = window.button("Keep").click({ timeout: 600_000, signal: AbortSignal.timeout(1000) });
  await assert.rejects(click, { name: "TimeoutError" });
  // The click would wait longer than `until` does. The service logs it once it has given it up.
  await until(() => cli("log", "--last", "1").includes("TIMEOUT"));
  await window.menu("File > Clean up");
  assert.ok(await window.dialog("Clean up").exists());
});

test("a proof has to be new", async (t) => {
  const { window, text } = await openForm(t, desktop, "bookings", "table");
  const book = (fields: offhand.Fields, proof: offhand.Proof) =>
    desktop.watch(async () => {
      await window.fill(fields);
      await window.button("Save").click();
      await window.prove(proof);
    });
  await book({ Customer: "Ada" }, { text: "Booked", grown: window.table() });
  const ignored = book({ Customer: "Grace", Memo: "ignore" }, { text: "Booked", timeout: 1000 });
  await assert.rejects(ignored, offhand.NoEffectError);
  assert.deepEqual([text().includes("Ada"), text().includes("Grace")], [true, false]);
});

test("a model's calls are dispatched", async (t) => {
  const { logged } = await openForm(t, desktop, "orders-gtk3");
  const { tools } = await desktop.listTools();
  assert.equal(tools.find((tool) => tool.name === "click")?.inputSchema.type, "object");
  const calls = [
    desktop.callTool("type", { target: "Customer", text: "Ada" }),
    desktop.callTool("click", '{"target": "Save"}'),
  ];
  for (const result of await Promise.all(calls)) assert.equal(result.isError, false, result.text);
  assert.equal(logged("save")[0].customer, "Ada");
  assert.equal((await desktop.callTool("shot", {})).mimeType, "image/png");
  assert.match((await desktop.callTool("shot", { output: "../x.png" })).text, /^INVALID_ARGS/);
});

test("a program that forgets to close ends, and so does its private desktop", async () => {
  const program = 'require("offhand").Desktop.private().then((desktop) => console.log(desktop.name))';
  const name = execFileSync(process.execPath, ["-e", program], { encoding: "utf8" }).trim();
  assert.match(name, /^library-/);
  await until(() => !cli("desktop", "list").includes(name));
  await assert.rejects(Desktop.connect({ name }), offhand.NoDesktopError);
});
