// A window that stands in for the person. It takes a command a line, answers each with its state, and ends with its
// input. The commands: cover, aside, press CODE, chord, state, and forget, which also empties what it has seen.

import AppKit

final class Diary: NSWindow {
    var seen: [String] = []

    override var canBecomeKey: Bool { true }

    override func sendEvent(_ event: NSEvent) {
        switch event.type {
        case .keyDown: seen.append("key")
        case .leftMouseDown, .rightMouseDown, .otherMouseDown: seen.append("click")
        default: super.sendEvent(event)
        }
    }

    override func resignKey() {
        seen.append("focus lost")
        super.resignKey()
    }

    func sit(covering: Bool) {
        let whole = NSScreen.screens[0].visibleFrame
        let corner = NSRect(x: whole.maxX - 140, y: whole.minY, width: 140, height: 100)
        title = "Diary"
        backgroundColor = NSColor(srgbRed: 1, green: 0, blue: 254.0 / 255, alpha: 1)
        setFrame(covering ? whole : corner, display: true)
        makeKeyAndOrderFront(nil)
        // An app's own request to be activated may be ignored, where this one is not.
        DispatchQueue.global().async {
            let own = AXUIElementCreateApplication(getpid())
            _ = AXUIElementSetAttributeValue(own, kAXFrontmostAttribute as CFString, kCFBooleanTrue)
        }
    }

    func press(_ code: CGKeyCode, _ flags: CGEventFlags) {
        for down in [true, false] {
            let event = CGEvent(keyboardEventSource: nil, virtualKey: code, keyDown: down)
            event?.flags = down ? flags : []
            event?.post(tap: .cghidEventTap)
        }
    }

    func obey(_ line: String) {
        let words = line.split(separator: " ")
        switch words.first {
        case "cover", "aside": sit(covering: line == "cover")
        case "press": press(CGKeyCode(words[1]) ?? 0, [])
        case "chord": press(47, [.maskControl, .maskAlternate])
        default: break
        }
        let modifiers = NSEvent.modifierFlags.intersection([.command, .control, .option, .shift])
        let state: [String: Any] = [
            "focused": NSApp.isActive && isKeyWindow,
            "pointer": [Int(NSEvent.mouseLocation.x), Int(NSEvent.mouseLocation.y)],
            "held": !modifiers.isEmpty || NSEvent.pressedMouseButtons != 0,
            "seen": seen
        ]
        guard let answer = try? JSONSerialization.data(withJSONObject: state) else { exit(1) }
        FileHandle.standardOutput.write(Data("stage: ".utf8) + answer + Data([10]))
        if line == "forget" { seen = [] }
    }
}

NSApplication.shared.setActivationPolicy(.regular)
let diary = Diary(contentRect: .zero, styleMask: [.titled], backing: .buffered, defer: false)
Thread.detachNewThread {
    while let line = readLine() {
        DispatchQueue.main.sync { diary.obey(line) }
    }
    exit(0)
}
NSApplication.shared.run()
