//! What the suites of all systems share: waiting, running the binary, and reading an app's log.
//!
//! Each suite has a `desk::Home` with `offhand(line)` and `path(name)`, to which this adds.

use std::process::Output;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::desk::Home;

/// Polls until `probe` gives something. The limit only keeps a failing test from hanging.
#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::park_timeout(Duration::from_millis(10));
    }
}

impl Home {
    pub fn output(&self, line: &str) -> Output {
        self.offhand(line).output().unwrap()
    }

    /// The whole JSON reply. The timeout is generous unless the line gives one, since tests share the machine.
    #[track_caller]
    pub fn reply(&self, line: &str) -> Value {
        let timeout = if line.contains("--timeout") { "" } else { "--timeout 60s" };
        let output = self.output(&format!("--json {timeout} {line}"));
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{line}: {output:?}"));
        assert_eq!(reply["ok"], output.status.success(), "{line}: {reply}");
        reply
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        let mut reply = self.reply(line);
        assert_eq!(reply["ok"], true, "{line}: {reply}");
        reply["data"].take()
    }

    /// The error, which has to have this code and retry advice: `"NOT_FOUND safe"`.
    #[track_caller]
    pub fn fails(&self, line: &str, expected: &str) -> Value {
        let mut reply = self.reply(line);
        let field = |name: &str| reply["error"][name].as_str().unwrap_or_default();
        assert_eq!(format!("{} {}", field("code"), field("retry")), expected, "{line}: {reply}");
        assert!(!field("message").is_empty() && !field("hint").is_empty(), "{line}: {reply}");
        reply["error"].take()
    }

    /// The ref of the best match for `find`'s arguments.
    #[track_caller]
    pub fn find(&self, arguments: &str) -> String {
        self.ok(&format!("find {arguments}"))["elements"][0]["ref"].as_str().unwrap().to_owned()
    }

    /// What an app has logged in this file, from its start on.
    pub fn logged(&self, file: &str) -> Vec<Value> {
        let log = std::fs::read_to_string(self.path(file)).unwrap_or_default();
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The app's entries of one kind so far.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.logged("log").into_iter().filter(|entry| entry["event"] == kind).collect()
    }

    /// Waits for the first entry of one kind in this file.
    #[track_caller]
    #[allow(dead_code, reason = "not every suite has several logs")]
    pub fn awaited(&self, file: &str, kind: &str) -> Value {
        until(kind, || self.logged(file).into_iter().find(|entry| entry["event"] == kind))
    }

    /// Waits for the entry of one kind, and checks that there is only that.
    #[track_caller]
    pub fn once(&self, kind: &str) -> Value {
        let mut entries = until(kind, || Some(self.events(kind)).filter(|entries| !entries.is_empty()));
        assert_eq!(entries.len(), 1, "{entries:?}");
        entries.remove(0)
    }
}
