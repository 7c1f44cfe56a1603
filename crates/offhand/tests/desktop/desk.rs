//! A private desktop with a throwaway home, and the binary run on it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub use crate::common::until;
use crate::compositor;
use crate::mcp::Server;

pub const OFFHAND: &str = env!("CARGO_BIN_EXE_offhand");

pub fn signal(pid: &Value, signal: Signal) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap(), signal).unwrap();
}

pub fn is_running(pid: &Value) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn app_path(name: &str) -> String {
    format!("{}/tests/apps/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A home that no desktop belongs to yet.
pub struct Home {
    folder: TempDir,
    pub env: HashMap<String, String>,
}

impl Home {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let settings = folder.path().join(".config/glib-2.0/settings");
        std::fs::create_dir_all(&settings).unwrap();
        // GNOME Calculator would otherwise go online for exchange rates.
        std::fs::write(settings.join("keyfile"), "[org/gnome/calculator]\nrefresh-interval=0\n").unwrap();
        let own = folder.path().to_str().unwrap();
        let env = [
            ("HOME", own),
            ("TMPDIR", own),
            ("OFFHAND_HOME", &format!("{own}/offhand")),
            ("PATH", "/usr/local/bin:/usr/bin:/bin"),
            ("LANG", "C.UTF-8"),
            ("GSK_RENDERER", "cairo"),
            ("GSETTINGS_BACKEND", "keyfile"),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { folder, env }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Puts a profile with this content in force.
    #[track_caller]
    pub fn set_profile(&self, content: &str) {
        std::fs::write(self.path("profile.json"), content).unwrap();
        self.ok("start --profile profile.json");
    }

    /// All that a command prints, as text and as JSON, whether or not it works.
    pub fn said(&self, line: &str) -> String {
        let (json, text) = (self.reply(line), self.output(line));
        format!("{json}{}{}", String::from_utf8_lossy(&text.stdout), String::from_utf8_lossy(&text.stderr))
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(&self.env).current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    /// `offhand` with these words, which are quoted as in a shell.
    pub fn offhand(&self, line: &str) -> Command {
        let mut command = self.command(OFFHAND);
        command.args(shlex::split(line).unwrap());
        command
    }

    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        let output = self.output(&format!("--timeout 60s {line}"));
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs another program to its end.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        let output = self.command(&words[0]).args(&words[1..]).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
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

    pub fn is_wayland(&self) -> bool {
        self.env.contains_key("WAYLAND_DISPLAY")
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
