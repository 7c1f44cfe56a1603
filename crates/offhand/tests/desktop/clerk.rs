//! A person who shows a job with a real pointer and keyboard.

use std::process::Stdio;

use offhand_core::Rect;
use offhand_testkit::until;
use serde_json::Value;

use crate::desk::Desk;

pub struct Clerk<'a>(pub &'a Desk);

impl<'a> Clerk<'a> {
    /// Agrees to a recording of the app.
    pub fn recorded(desk: &'a Desk, app: &str) -> Self {
        let clerk = Self(desk);
        let reply = clerk.answer(&format!("record start --person --app {app}"), true);
        assert_eq!(reply["ok"], true, "{reply}");
        clerk
    }

    /// Runs a command, and answers the prompt that it brings up.
    pub fn answer(&self, line: &str, agrees: bool) -> Value {
        let mut call = self.0.offhand(&format!("--json {line}")).stdout(Stdio::piped()).spawn().unwrap();
        // The prompt ignores clicks at first, and goes at the first that it takes.
        until("the prompt to be answered", || {
            if let Some(prompt) = self.panels("offhand prompt").pop() {
                let x = if agrees { prompt.right() - 60 } else { prompt.x + 60 };
                self.xdotool(&format!("mousemove {x} {} click 1", prompt.bottom() - 35));
            }
            call.try_wait().unwrap()
        });
        serde_json::from_slice(&call.wait_with_output().unwrap().stdout).unwrap()
    }

    /// The areas of offhand's own windows with this title.
    pub fn panels(&self, title: &str) -> Vec<Rect> {
        let search = ["search", "--onlyvisible", "--name", title, "getwindowgeometry", "--shell", "%@"];
        let output = self.0.command("xdotool").args(search).output().unwrap();
        let lines = String::from_utf8(output.stdout).unwrap();
        let numbers: Vec<i32> = lines.lines().filter_map(|line| line.split_once('=')?.1.parse().ok()).collect();
        numbers.chunks_exact(6).map(|all| Rect::new(all[1], all[2], all[3], all[4])).collect()
    }

    pub fn xdotool(&self, arguments: &str) {
        self.0.run(&format!("xdotool {arguments}"));
    }

    /// Where an element is on the screen, once it is there.
    pub fn area_of(&self, selector: &str) -> Rect {
        self.0.ok(&format!("wait '{selector}' --timeout 30s"));
        let element = self.0.ok(&format!("snapshot --root '{selector}'"))["tree"][0].take();
        let window = self.0.ok(&format!("snapshot --root {}", element["window"].as_str().unwrap()))["tree"][0].take();
        let [own, window] = [element, window].map(|it| serde_json::from_value::<Rect>(it["bounds"].clone()).unwrap());
        Rect { x: window.x + own.x, y: window.y + own.y, ..own }
    }

    /// Moves the pointer to the left part of an element, which in a spin box is its text.
    pub fn point_at(&self, selector: &str) {
        let area = self.area_of(selector);
        self.xdotool(&format!("mousemove {} {}", area.x + (area.width / 2).min(14), area.center().y));
    }

    /// Does something, and then pauses as a person would. The recording's catching up stands in for their time.
    pub fn act(&self, arguments: &str) {
        self.xdotool(arguments);
        self.0.ok("record show");
    }

    pub fn click(&self, selector: &str) {
        self.point_at(selector);
        self.act("click 1");
    }

    /// Presses keys one after another, by their X names.
    pub fn press(&self, keys: &str) {
        keys.split(' ').for_each(|key| self.act(&format!("key {key}")));
    }

    pub fn write(&self, text: &str) {
        self.act(&format!("type -- \"{text}\""));
    }

    pub fn replace(&self, field: &str, text: &str) {
        self.click(field);
        self.act(&format!("key ctrl+a type -- \"{text}\""));
    }

    /// Ends the recording into `job.flow`, and gives its lines less the heading and the timeouts, which the load decides.
    pub fn finish(self, flags: &str) -> Vec<String> {
        self.0.ok(&format!("record stop -o job.flow {flags}"));
        let flow = self.0.read("job.flow");
        flow.lines().skip(1).map(|line| line.split(" --timeout ").next().unwrap().into()).collect()
    }
}
