//! The DevTools channel of a Chromium or Electron app that offhand has launched: two pipes, and no port.
//!
//! The app has both ends of each pipe. It would otherwise quit when the service ends, and this way any later service
//! finds them again through `/proc`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, Result, Window, quote};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

pub(crate) const FLAG: &str = "--remote-debugging-pipe";
const MOST_BYTES: usize = 32 << 20;
const PASSWORDS: &str = "(function all(page) { try { return [...page.document.querySelectorAll('input[type=password]')]\
    .map(field => field.value).concat(...Array.from(page.frames, all)) } catch { return [] } })(window)";

/// Replies come on one pipe, so there is one conversation at a time.
static TALKING: Mutex<()> = Mutex::new(());
static NEXT: AtomicU32 = AtomicU32::new(0);

/// The app's descriptors 3 and 4.
pub(crate) fn pipes() -> io::Result<[OwnedFd; 2]> {
    let pipe = || {
        let (end, _other) = io::pipe()?;
        let both = File::options().read(true).write(true).open(format!("/proc/self/fd/{}", end.as_raw_fd()))?;
        Ok::<_, io::Error>(rustix::io::fcntl_dupfd_cloexec(both, 10)?)
    };
    Ok([pipe()?, pipe()?])
}

/// One of those in a running app. Another tool's channel has only one end there, and is left alone.
fn reopen(pid: u32, number: u8) -> Option<File> {
    let (path, info) =
        (format!("/proc/{pid}/fd/{number}"), fs::read_to_string(format!("/proc/{pid}/fdinfo/{number}")).ok()?);
    let flags = i32::from_str_radix(info.lines().find_map(|line| line.strip_prefix("flags:"))?.trim(), 8).ok()?;
    let ours =
        flags & libc::O_ACCMODE == libc::O_RDWR && fs::read_link(&path).ok()?.to_string_lossy().starts_with("pipe:");
    ours.then(|| File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path).ok())?
}

/// The page in one window.
pub(crate) struct Page {
    commands: File,
    replies: File,
    unread: Vec<u8>,
    session: Option<Value>,
    deadline: Deadline,
    _talking: MutexGuard<'static, ()>,
}

impl Page {
    pub fn open(window: &Window, deadline: Deadline) -> Result<Self> {
        let asked = fs::read(format!("/proc/{}/cmdline", window.pid))
            .is_ok_and(|line| String::from_utf8_lossy(&line).contains(FLAG));
        let (commands, replies) =
            reopen(window.pid, 3).zip(reopen(window.pid, 4)).filter(|_| asked).ok_or_else(|| {
                Error::unsupported(
                    "this window has no DevTools channel",
                    "only Chromium and Electron apps that `launch` has started have one",
                )
            })?;
        let _talking = TALKING
            .try_lock_until(deadline.instant())
            .ok_or_else(|| Error::new(Code::Timeout, "another script has not ended", "try again"))?;
        let mut page = Self { commands, replies, unread: Vec::new(), session: None, deadline, _talking };
        let target = page.target(window)?;
        page.session =
            Some(page.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))?["sessionId"].take());
        Ok(page)
    }

    /// A browser's title is its page's, with the browser's name after it.
    fn target(&mut self, window: &Window) -> Result<Value> {
        let all = self.call("Target.getTargets", json!({}))?["targetInfos"].take();
        let mut pages: Vec<&Value> =
            all.as_array().into_iter().flatten().filter(|target| target["type"] == "page").collect();
        if pages.len() > 1 {
            let is_shown = |title: &str| {
                window
                    .title
                    .strip_prefix(title)
                    .is_some_and(|rest| rest.is_empty() || rest.matches(" - ").count() == 1 && rest.starts_with(" - "))
            };
            pages.retain(|page| page["title"].as_str().is_some_and(is_shown));
        }
        match pages[..] {
            [only] => Ok(only["targetId"].clone()),
            [] => Err(Error::new(
                Code::NotFound,
                format!("no page has the title of {}", quote(&window.title)),
                "wait until it has loaded",
            )),
            _ => Err(Error::new(
                Code::Ambiguous,
                format!("{} pages have the title {}", pages.len(), quote(&window.title)),
                "close the others",
            )),
        }
    }

    /// Does a read or write that may have to wait.
    fn patiently(&mut self, mut step: impl FnMut(&mut Self) -> io::Result<usize>) -> Result<usize> {
        while !self.deadline.passed() {
            match step(self) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => std::thread::sleep(Duration::from_millis(1)),
                done => return done.map_err(Error::internal),
            }
        }
        Err(crate::unresponsive())
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        // Replies to an earlier service may still be in the pipe.
        let id =
            std::process::id().wrapping_mul(100_003).wrapping_add(NEXT.fetch_add(1, Ordering::Relaxed)) & 0x7fff_ffff;
        let mut message = json!({"id": id, "method": method, "params": params});
        self.session.iter().for_each(|session| message["sessionId"] = session.clone());
        let message = format!("{message}\0");
        let mut rest = message.as_bytes();
        while !rest.is_empty() {
            rest = &rest[self.patiently(|page| page.commands.write(rest))?..];
        }
        let mut part = vec![0; 1 << 16];
        while self.unread.len() < MOST_BYTES {
            let read = self.patiently(|page| page.replies.read(&mut part))?;
            self.unread.extend(&part[..read]);
            while let Some(end) = self.unread.iter().position(|byte| *byte == 0).filter(|_| part[..read].contains(&0)) {
                let mut reply: Value =
                    serde_json::from_slice(&self.unread.drain(..=end).as_slice()[..end]).unwrap_or_default();
                match reply["error"]["message"].as_str() {
                    _ if reply["id"] != id => {}
                    Some(cause) => {
                        return Err(Error::new(
                            Code::AppError,
                            format!("the page answered {}", quote(cause)),
                            "give a value that JSON can hold",
                        ));
                    }
                    None => return Ok(reply["result"].take()),
                }
            }
        }
        Err(Error::new(Code::AppError, "the page's answer has over 32 MB", "ask for less"))
    }

    /// Enters text at the caret, as an input method would.
    pub fn insert(&mut self, text: &str) -> Result<()> {
        self.call("Input.insertText", json!({"text": text})).map(drop)
    }

    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let mut run = |expression: &str| {
            self.call(
                "Runtime.evaluate",
                json!({"expression": expression, "returnByValue": true, "awaitPromise": true, "userGesture": true}),
            )
        };
        let passwords = run(PASSWORDS)?["result"]["value"].take();
        let mut said = run(expression).map_err(Error::after_sending)?;
        let passwords: Vec<&str> = passwords
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .filter(|one| !one.is_empty())
            .collect();
        mask(&mut said, &passwords);
        if said["exceptionDetails"].is_object() {
            let thrown = said["result"]["description"]
                .as_str()
                .map_or_else(|| said["result"]["value"].to_string(), String::from);
            return Err(Error::new(
                Code::AppError,
                format!("the script threw {}", quote(thrown.lines().next().unwrap_or_default())),
                "mend the script",
            ));
        }
        let result = &mut said["result"];
        Ok(result.get("unserializableValue").cloned().unwrap_or_else(|| result["value"].take()))
    }
}

fn mask(value: &mut Value, passwords: &[&str]) {
    match value {
        Value::String(text) => passwords.iter().for_each(|password| *text = text.replace(password, "***")),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, passwords)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask(field, passwords)),
        _ => {}
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if let Some(session) = self.session.take() {
            self.deadline = Deadline::after(Duration::from_millis(300));
            // A session that stays does no harm.
            let _ = self.call("Target.detachFromTarget", json!({"sessionId": session}));
        }
    }
}
