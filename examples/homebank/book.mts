import { Desktop, expect } from "offhand";

await using desktop = await Desktop.private();
const books = await desktop.launch("homebank", ["books.xhb"]);
await books.button("Add").click();

const form = books.dialog("Add transaction");
await form.fill({ Date: "12/01/26", Amount: "-12.50", Payee: "Café Nord" });
await form.button("Add").click();
await expect(form.getByLabel("Payee")).toBeEmpty();
await form.button("Close").click();

await books.button("Save").click();
await expect(books.button("Save")).toBeDisabled();
