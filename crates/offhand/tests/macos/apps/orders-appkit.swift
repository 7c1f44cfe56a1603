// An order form in AppKit. Each real effect is appended to LOG as a JSON line.
//
// usage: orders-appkit LOG ROWS

import AppKit

func record(_ event: String, _ fields: [String: Any] = [:]) {
    let entry = fields.merging(["event": event]) { own, _ in own }
    guard let line = try? JSONSerialization.data(withJSONObject: entry),
          let log = fopen(CommandLine.arguments[1], "a") else { exit(1) }
    let bytes = [UInt8](line) + [10]
    fwrite(bytes, 1, bytes.count, log)
    fclose(log)
}

/// Measures from the top, as the form is read.
final class Page: NSView {
    override var isFlipped: Bool { true }

    func put(_ view: NSView, _ left: Int, _ top: Int, _ width: Int, _ height: Int = 24) {
        view.frame = NSRect(x: left, y: top, width: width, height: height)
        addSubview(view)
    }
}

final class Form: NSObject, NSApplicationDelegate, NSTableViewDataSource, NSTableViewDelegate, NSTextFieldDelegate {
    let page = Page()
    let customer = NSTextField(), pin = NSSecureTextField(), code = NSTextField(), quantity = NSTextField(string: "1")
    let stepper = NSStepper(), country = NSPopUpButton(), table = NSTableView()
    let express = NSButton(checkboxWithTitle: "Express", target: nil, action: nil)
    let notes = NSTextView.scrollableTextView(), status = NSTextField(labelWithString: "Ready")
    var rows = Int(CommandLine.arguments[2]) ?? 0
    var window: NSWindow?

    func applicationDidFinishLaunching(_ notification: Notification) {
        addFields()
        addTable()
        addButtons()
        addMenus()
        let window = NSWindow(
            contentRect: NSRect(x: 60, y: 120, width: 620, height: 530),
            styleMask: [.titled, .closable, .miniaturizable, .resizable], backing: .buffered, defer: false)
        window.title = "Orders"
        window.appearance = NSAppearance(named: .aqua)
        window.contentView = page
        window.makeKeyAndOrderFront(nil)
        self.window = window
        record("ready", ["pid": getpid()])
    }

    func addFields() {
        let fields: [(String, NSView)] = [
            ("Customer", customer), ("PIN", pin), ("Quantity", quantity), ("Country", country), ("Code", code),
            ("Notes", notes)
        ]
        for (line, (label, field)) in fields.enumerated() {
            page.put(NSTextField(labelWithString: label + ":"), 10, 11 + 28 * line, 76, 18)
            page.put(field, 90, 8 + 28 * line, 200, field === notes ? 60 : 24)
        }
        page.put(stepper, 292, 64, 18)
        page.put(express, 330, 92, 100)
        stepper.minValue = 1
        stepper.maxValue = 99
        stepper.integerValue = 1
        stepper.target = self
        stepper.action = #selector(step)
        country.addItems(withTitles: ["Chile", "Japan", "Norway"])
        country.target = self
        country.action = #selector(pickCountry)
        customer.cell?.sendsActionOnEndEditing = false
        customer.target = self
        customer.action = #selector(submit)
        code.delegate = self
        quantity.delegate = self
        (notes.documentView as? NSTextView)?.enabledTextCheckingTypes = 0
    }

    func addTable() {
        for title in ["Order", "Buyer", "Total"] {
            let column = NSTableColumn(identifier: NSUserInterfaceItemIdentifier(title))
            column.title = title
            table.addTableColumn(column)
        }
        table.setAccessibilityLabel("Open orders")
        table.dataSource = self
        table.delegate = self
        let scroller = NSScrollView()
        scroller.documentView = table
        scroller.hasVerticalScroller = true
        page.put(scroller, 10, 290, 600, 200)
    }

    func addButtons() {
        for (index, address) in ["Billing", "Shipping"].enumerated() {
            let box = NSBox(), edit = NSButton(title: "Edit", target: self, action: #selector(editAddress))
            box.title = address
            edit.tag = index
            edit.frame = NSRect(x: 8, y: 6, width: 70, height: 24)
            page.put(box, 10 + 190 * index, 216, 180, 66)
            box.contentView?.addSubview(edit)
        }
        let archive = NSButton(title: "Archive", target: self, action: #selector(archiveAll))
        archive.isEnabled = false
        page.put(NSButton(title: "Save", target: self, action: #selector(save)), 10, 498, 90)
        page.put(NSButton(title: "Delete all", target: self, action: #selector(deleteAll)), 110, 498, 100)
        page.put(archive, 220, 498, 90)
        page.put(status, 330, 501, 200, 18)
    }

    func addMenus() {
        let bar = NSMenu(), file = NSMenu(title: "File"), edit = NSMenu(title: "Text")
        file.addItem(withTitle: "Export", action: #selector(export), keyEquivalent: "")
        file.addItem(withTitle: "Go", action: #selector(shortcut), keyEquivalent: "g")
            .keyEquivalentModifierMask = .control
        file.addItem(withTitle: "Delete all", action: #selector(deleteAll), keyEquivalent: "k")
        file.items.forEach { $0.target = self }
        edit.addItem(withTitle: "Paste", action: #selector(NSText.paste(_:)), keyEquivalent: "v")
        edit.addItem(withTitle: "Select All", action: #selector(NSText.selectAll(_:)), keyEquivalent: "a")
        for menu in [NSMenu(title: "Orders"), file, edit] {
            bar.addItem(withTitle: menu.title, action: nil, keyEquivalent: "").submenu = menu
        }
        NSApp.mainMenu = bar
    }

    func numberOfRows(in tableView: NSTableView) -> Int { rows }

    func tableView(_ tableView: NSTableView, viewFor tableColumn: NSTableColumn?, row: Int) -> NSView? {
        let number = row + 1
        let cells = [
            "Order": String(format: "A-%05d", number), "Buyer": "Buyer \(number)", "Total": "\(number * 7 % 1000).50"
        ]
        return NSTextField(labelWithString: cells[tableColumn?.title ?? ""] ?? "")
    }

    func tableViewSelectionDidChange(_ notification: Notification) {
        guard table.selectedRow >= 0 else { return }
        record("pick", ["order": String(format: "A-%05d", table.selectedRow + 1)])
    }

    func controlTextDidChange(_ notification: Notification) {
        stepper.integerValue = quantity.integerValue
        if code.stringValue.count > 4 { code.stringValue = String(code.stringValue.prefix(4)) }
    }

    @objc func step() { quantity.integerValue = stepper.integerValue }
    @objc func pickCountry() { record("country", ["country": country.title]) }
    @objc func submit() { record("submit", ["customer": customer.stringValue]) }
    @objc func editAddress(_ sender: NSButton) { record("edit", ["address": ["Billing", "Shipping"][sender.tag]]) }
    @objc func archiveAll() { record("archive") }
    @objc func export() { record("export") }
    @objc func shortcut() { record("shortcut") }

    @objc func save() {
        record("save", [
            "customer": customer.stringValue, "pin": pin.stringValue, "quantity": quantity.integerValue,
            "country": country.title, "express": express.state == .on,
            "notes": (notes.documentView as? NSTextView)?.string ?? ""
        ])
        status.stringValue = "Saving"
        DispatchQueue.main.asyncAfter(deadline: .now() + 0.7) { self.status.stringValue = "Order saved" }
    }

    @objc func deleteAll() {
        record("reached")
        let alert = NSAlert()
        alert.messageText = "Remove every order?"
        alert.addButton(withTitle: "No")
        alert.addButton(withTitle: "Yes")
        alert.window.title = "Are you sure?"
        guard alert.runModal() == .alertSecondButtonReturn else { return }
        rows = 0
        table.reloadData()
        record("delete_all")
    }
}

// Otherwise the arguments would be taken for documents.
UserDefaults.standard.register(defaults: ["NSTreatUnknownArgumentsAsOpen": "NO"])
let form = Form()
NSApplication.shared.setActivationPolicy(.regular)
NSApplication.shared.delegate = form
NSApplication.shared.run()
