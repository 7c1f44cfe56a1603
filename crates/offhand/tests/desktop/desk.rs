//! A private desktop with a throwaway home, and the binary run on it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub use crate::common::until;
use crate::compositor;
pub use crate::home::{Home, OFFHAND};
use crate::mcp::Server;

pub fn signal(pid: &Value, signal: Signal) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap(), signal).unwrap();
}

pub fn is_running(pid: &Value) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn app_path(name: &str) -> String {
    format!("{}/tests/apps/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A desktop that ends when this is dropped, or when the test process dies and its pipe closes.
pub struct Desk {
    keeper: Child,
    home: Home,
}

impl Desk {
    /// One that offhand treats as a person's own.
    pub fn attended() -> Self {
        let desk = Self::start("--attended");
        if compositor::is_sway_wanted() { compositor::sway(desk, "xwayland disable") } else { desk }
    }

    pub fn private() -> Self {
        Self::start("")
    }

    fn start(flags: &str) -> Self {
        let mut home = Home::new();
        let mut keeper = home.offhand(&format!("desktop run {flags} -- sh -c 'env; echo; exec cat'"));
        let mut keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(keeper.stdout.take().unwrap()).lines().map(Result::unwrap);
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once('=').unwrap();
            home.env.insert(name.into(), value.into());
        }
        assert!(home.env.contains_key("DISPLAY"), "the desktop did not start");
        Self { keeper, home }
    }

    pub fn env_mut(&mut self) -> &mut HashMap<String, String> {
        &mut self.home.env
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.home.env.insert(variable.into(), value.into());
    }

    /// Launches Chromium on a page with this source.
    pub fn open_page(&self, page: &str) {
        std::fs::write(self.path("page.html"), page).unwrap();
        self.open_browser(&format!("--app=file://{}", self.path("page.html").display()));
        self.ok("wait document:Page");
    }

    /// Launches Chromium with this argument, and no way to the network.
    pub fn open_browser(&self, argument: &str) {
        let root = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
        self.ok(&format!(
            "launch chromium -- {argument} --user-data-dir=profile --no-first-run --disable-gpu --disable-quic {root} \
             --disable-background-networking --disable-component-update --disable-sync --password-store=basic \
             '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
        ));
    }

    /// An MCP server whose session is open.
    pub fn mcp(&self) -> Server {
        Server::start(self.offhand("mcp")).open("2025-11-25", serde_json::json!({}))
    }

    /// Starts a program as the person would, without offhand. It ends with the desktop.
    pub fn spawn(&self, command: &mut Command) -> Value {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let pid = child.id();
        std::thread::spawn(move || child.wait());
        pid.into()
    }
}

impl std::ops::Deref for Desk {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let left = self.is_wayland().then(|| compositor::service_folders(self));
        drop(self.keeper.stdin.take());
        let _ = self.keeper.wait();
        left.into_iter().flatten().for_each(|folder| _ = std::fs::remove_dir_all(folder));
    }
}
