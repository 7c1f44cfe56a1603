//! Windows and apps: listing, launching and quitting.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use offhand_core::{Code, Error, LaunchSpec, Result, Window, WindowKind, WindowOp, escape, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Class, Define, Snapshot, Tree};
use crate::client::Link;
use crate::engine::{Context, Effect};
use crate::policy::secrets;
use crate::{Acted, WindowInfo};

/// List the open windows and dialogs, front first
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Windows {}

/// The reply to [`Windows`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WindowList {
    /// Front first.
    pub windows: Vec<WindowInfo>,
}

fn listed(cx: &Context) -> Result<Vec<WindowInfo>> {
    let mut windows: Vec<WindowInfo> = cx.named_windows(&cx.windows()?).iter().map(|one| cx.window_info(one)).collect();
    windows.reverse();
    Ok(windows)
}

impl Define for Windows {
    const CLASS: Class = Class::Look;
    const EXAMPLES: &[&str] = &["windows", "windows --app mousepad"];

    fn run(&self, cx: &Context) -> Result<WindowList> {
        Ok(WindowList { windows: listed(cx)? })
    }
}

fn write_all(f: &mut fmt::Formatter<'_>, lines: &[impl Display]) -> fmt::Result {
    if lines.is_empty() {
        writeln!(f, "no windows")?;
    }
    lines.iter().try_for_each(|line| writeln!(f, "{line}"))
}

impl Display for WindowList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_all(f, &self.windows)
    }
}

/// List the apps that have a window
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Apps {}

/// A running app.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct App {
    /// What `--app` takes.
    pub name: String,
    /// Its process.
    pub pid: u32,
    /// The ids of its windows.
    pub windows: Vec<String>,
}

/// The reply to [`Apps`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AppList {
    /// By name.
    pub apps: Vec<App>,
}

impl Define for Apps {
    const CLASS: Class = Class::Look;
    const EXAMPLES: &[&str] = &["apps"];
    const TOOL: bool = false;

    fn run(&self, cx: &Context) -> Result<AppList> {
        let mut apps = std::collections::BTreeMap::<_, Vec<String>>::new();
        for window in listed(cx)? {
            apps.entry((window.app, window.pid)).or_default().push(window.id);
        }
        Ok(AppList { apps: apps.into_iter().map(|((name, pid), windows)| App { name, pid, windows }).collect() })
    }
}

impl Display for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} pid {}: {}", quote(&self.name), self.pid, self.windows.join(" "))
    }
}

impl Display for AppList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_all(f, &self.apps)
    }
}

/// Start an app with accessibility on, wait for its window and show its snapshot
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Launch {
    /// The program's name or path
    #[arg(id = "program", value_name = "APP")]
    pub app: String,
    /// Its arguments
    #[arg(last = true)]
    #[serde(default)]
    pub args: Vec<String>,
    #[arg(skip)]
    #[serde(default)]
    #[schemars(skip)]
    folder: PathBuf,
    #[arg(skip)]
    #[serde(default)]
    #[schemars(skip)]
    env: Vec<(String, String)>,
}

impl Launch {
    /// Starts this program in the caller's folder and environment.
    pub fn new(app: impl Into<String>, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { app: app.into(), args: args.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// The reply to [`Launch`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Launched {
    /// The action.
    #[serde(flatten)]
    pub acted: Acted,
    /// The app's window.
    pub window: WindowInfo,
    /// Its snapshot.
    #[serde(flatten)]
    pub snapshot: Tree,
}

impl Define for Launch {
    const CLASS: Class = Class::Act;
    const EXAMPLES: &[&str] = &["launch gnome-calculator", "launch mousepad -- notes.txt"];
    const SCOPED: bool = false;

    fn timeout(&self) -> Duration {
        super::LONG
    }

    fn call(mut self, link: &Link) -> Result<Launched> {
        let folder = std::env::current_dir().ok().filter(|folder| folder.to_str().is_some());
        self.folder = folder
            .ok_or_else(|| Error::invalid("the current folder is gone or has no Unicode name", "change to another"))?;
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        self.env =
            std::env::vars_os().filter_map(text).filter(|(name, _)| !name.starts_with(secrets::PREFIX)).collect();
        link.exchange(&self, true)
    }

    fn run(&self, cx: &Context) -> Result<Launched> {
        let spec = LaunchSpec {
            program: self.app.clone(),
            args: self.args.clone(),
            folder: self.folder.clone(),
            env: self.env.clone(),
        };
        let (acting, window) = cx.launch(&spec)?;
        let snapshot = Snapshot::default().show(cx, &window.view.tops().collect::<Vec<_>>())?;
        let acted = acting.report("launched", &window, (Effect::Verified, window.view.clone()));
        Ok(Launched { acted, window: cx.window_info(window.window()), snapshot })
    }
}

impl Display for Launched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = self.acted.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        write!(f, "launched {}, pid {}{note}\n{}", escape(&self.window.app), self.window.pid, self.snapshot)
    }
}

/// Close an app's windows, as their close buttons would
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Quit {
    /// The app's name or process id
    #[arg(id = "program", value_name = "APP")]
    pub app: String,
    /// End its process at once; unsaved work is lost
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

impl Quit {
    /// Asks this app to quit.
    pub fn new(app: impl Into<String>) -> Self {
        Self { app: app.into(), force: false }
    }
}

impl Define for Quit {
    const CLASS: Class = Class::Act;
    const EXAMPLES: &[&str] = &["quit mousepad", "quit 4242 --force"];
    const TOOL: bool = false;

    fn run(&self, cx: &Context) -> Result<Acted> {
        let old = cx.windows_of(&self.app)?;
        let is_head = |window: &&Window| !old.iter().any(|other| Some(other.id) == window.owner);
        let heads: Vec<Window> = old.iter().filter(is_head).cloned().collect();
        let Some(head) = heads.first().filter(|head| old.iter().all(|window| window.pid == head.pid)) else {
            return Err(cx.ambiguous_windows(
                "windows belong to different processes of that name",
                &heads,
                "give the pid (see `apps`) of",
            ));
        };
        if let Some(modal) = old.iter().find(|window| window.modal && window.owner.is_some() && !self.force) {
            let message = format!("the app is behind {} dialog {}", cx.window_info(modal).id, quote(&modal.title));
            return Err(Error::new(
                Code::NotActionable,
                message,
                "answer that dialog first, or add --force and lose unsaved work",
            ));
        }
        let mut acting = cx.begin_on_windows(&heads)?;
        let target = acting.before().top_of(head.id).ok_or_else(|| Error::internal("no window to quit"))?;
        cx.aim_at(&target);
        // Whoever has a shell could kill it anyway.
        if self.force && cx.confined {
            cx.confirm(&format!("end {} at once, and lose its unsaved work", quote(&head.app)))?;
        }
        match self.force {
            true => acting.manage(head, WindowOp::Kill)?,
            false => heads.iter().try_for_each(|window| acting.manage(window, WindowOp::Close))?,
        }
        let question = cx.retry(cx.deadline.at_least(Duration::from_secs(1)), || {
            let all = cx.windows()?;
            let mut left =
                all.iter().filter(|window| window.pid == head.pid && window.kind != WindowKind::Popup).peekable();
            if left.peek().is_none() {
                return Ok(Ok(None));
            }
            let message = "the app was asked to quit, and its window is still open";
            let open = Error::new(Code::NoEffect, message, "take a snapshot; if it hangs, add --force");
            let new = left.find(|window| old.iter().all(|known| known.id != window.id));
            Ok(new.inspect(|dialog| drop(cx.remember(dialog, &all))).cloned().map(Some).ok_or((open, head.pid)))
        });
        let Some(dialog) = question.map_err(Error::after_sending)? else {
            let closed = acting.before().closed();
            return Ok(acting.report("quit", &target, (Effect::Verified, closed)));
        };
        let asked = acting.read_beside(&dialog)?;
        let mut acted = acting.report("asked to quit", &target, (Effect::Changed, asked));
        acted.note = Some("it has not quit: answer its dialog".into());
        Ok(acted)
    }
}
