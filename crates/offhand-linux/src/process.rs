//! What `/proc` says of a process.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

pub(crate) use offhand_unix::{kill, signal};

/// The fields of `/proc/PID/stat` that matter here.
pub(crate) struct Stat {
    pub parent: u32,
    pub session: u32,
    /// Clock ticks from boot to its start.
    started: u64,
}

/// None once the process has ended, also while nobody has reaped it.
pub(crate) fn stat(pid: u32) -> Option<Stat> {
    let text = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&text);
    // The name before the last parenthesis may hold anything.
    let fields: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
    if matches!(*fields.first()?, "Z" | "X") {
        return None;
    }
    let number = |index: usize| fields.get(index)?.parse().ok();
    Some(Stat { parent: number(1)?, session: number(3)?, started: fields.get(19)?.parse().ok()? })
}

/// How long the process has run.
pub(crate) fn age(pid: u32) -> Option<Duration> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split_whitespace().next()?.parse().ok()?;
    Some(Duration::from_secs_f64((uptime - stat(pid)?.started as f64 / TICKS_PER_SECOND).max(0.0)))
}

/// How often the main thread has gone to sleep, if it sleeps now. A process that has gone sleeps for good.
fn naps(pid: u32) -> Option<u64> {
    let Ok(status) = fs::read(format!("/proc/{pid}/status")) else { return Some(0) };
    let status = String::from_utf8_lossy(&status);
    let field = |name: &str| status.lines().find_map(|line| Some(line.strip_prefix(name)?.trim()));
    let is_busy = field("State:").is_some_and(|state| state.starts_with(['R', 'D']));
    (!is_busy).then(|| field("voluntary_ctxt_switches:").and_then(|count| count.parse().ok()).unwrap_or(0))
}

/// Whether an app has nothing left to do, not even what it puts off until it is idle, which a ping overtakes.
/// `meanwhile` gets whatever it may be waiting for to answer.
pub(crate) fn rests(pid: u32, meanwhile: impl FnOnce()) -> bool {
    let before = naps(pid);
    std::thread::sleep(Duration::from_millis(2));
    meanwhile();
    before.is_some() && before == naps(pid)
}

/// The process, its parent, and so on.
pub(crate) fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |&pid| stat(pid).map(|stat| stat.parent).filter(|&parent| parent > 1)).take(64)
}

/// Every process on the machine.
pub(crate) fn all() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn strings(pid: u32, file: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let parts = bytes.split(|&byte| byte == 0).filter(|part| !part.is_empty());
    parts.map(|part| String::from_utf8_lossy(part).into_owned()).collect()
}

/// The environment that the process started with.
pub(crate) fn variables(pid: u32) -> BTreeMap<String, String> {
    strings(pid, "environ")
        .iter()
        .filter_map(|entry| entry.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

pub(crate) fn variable(pid: u32, name: &str) -> Option<String> {
    variables(pid).remove(name)
}

pub(crate) fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

/// The name of the process's executable, or of its script where that is an interpreter.
pub(crate) fn app_name(pid: u32) -> Option<String> {
    let args = strings(pid, "cmdline");
    let executable = match fs::read_link(format!("/proc/{pid}/exe")) {
        Ok(path) => path.to_string_lossy().trim_end_matches(" (deleted)").to_owned(),
        Err(_) => args.first()?.clone(),
    };
    Some(name_from(&executable, &args).to_owned())
}

/// Whether this program runs whatever it is given.
pub(crate) fn is_interpreter(name: &str) -> bool {
    const INTERPRETERS: &[&str] = &[
        "python",
        "pypy",
        "perl",
        "ruby",
        "node",
        "gjs",
        "gjs-console",
        "lua",
        "wish",
        "tclsh",
        "java",
        "mono",
        "sh",
        "bash",
        "env",
    ];
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn name_from<'a>(executable: &'a str, args: &'a [String]) -> &'a str {
    const TAKE_A_VALUE: &[&str] = &["-W", "-X", "-I", "-cp", "-classpath", "--class-path", "--module-path"];
    let name = file_name(executable);
    if !is_interpreter(name) {
        return name;
    }
    let mut args = args.iter().skip(1).map(String::as_str);
    while let Some(arg) = args.next() {
        match arg {
            "-c" | "-e" | "-" => break,
            "-I" if name.starts_with("py") => {}
            _ if TAKE_A_VALUE.contains(&arg) => drop(args.next()),
            _ if arg.starts_with('-') => {}
            script => return file_name(script),
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interpreter_is_named_after_its_script() {
        for (command, name) in [
            ("/usr/bin/python3.11 -u -W ignore /opt/erp.py x", "erp.py"),
            ("/usr/bin/python3 -m idlelib", "idlelib"),
            ("/usr/bin/python3 -c code", "python3"),
            ("/usr/bin/java -cp lib -jar /opt/a.jar", "a.jar"),
            ("/usr/bin/editor notes.txt", "editor"),
        ] {
            let args: Vec<String> = command.split(' ').map(String::from).collect();
            assert_eq!(name_from(&args[0], &args), name);
        }
    }
}
