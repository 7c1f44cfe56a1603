import { Desktop, type Row } from "offhand";

async function openBooks(desktop: Desktop) {
  const books = await desktop.launch("homebank", ["books.xhb"]);
  await books.button("Add").click();
}

async function book(desktop: Desktop, { cells }: Row<"Date" | "Amount" | "Supplier">) {
  const books = desktop.window({ app: "homebank" });
  const form = books.dialog("Add transaction");
  const day = cells.Date.replace(/^..(..)-(..)-(..)$/, "$2/$3/$1");
  await form.fill({ Date: day, Amount: `-${cells.Amount}`, Payee: cells.Supplier });
  await form.button("Add").click();
  await books.prove({ cleared: form.getByLabel("Payee") });
}

async function save(desktop: Desktop) {
  const books = desktop.window({ app: "homebank" });
  await books.dialog("Add transaction").button("Close").click();
  await books.button("Save").click();
  await books.prove({ shows: books.button("Save"), state: "disabled" });
}

await using desktop = await Desktop.private();
await desktop.runRows("invoices.xlsx", book, {
  columns: ["Date", "Amount", "Supplier"],
  setup: openBooks,
  teardown: save,
  out: "done.xlsx",
  resume: true,
});
