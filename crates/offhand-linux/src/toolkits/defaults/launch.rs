//! Starting an app so that it has a tree, and opens its window on the right desktop.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use offhand_core::LaunchSpec;

/// A program that is about to be started. Which toolkit it has is not known yet, so all are asked.
pub(crate) struct Launch<'a> {
    pub spec: &'a LaunchSpec,
    /// The file that will run, with links resolved.
    pub file: PathBuf,
    /// The names of the files in the Flatpak app or snap that it starts, if it is only a launcher.
    pub packaged: Option<HashSet<OsString>>,
    /// On a private desktop, a folder for this program's own profile. It may not exist yet.
    pub profile: Option<PathBuf>,
}

impl Launch<'_> {
    /// The value of an argument such as `--name=value`, by what comes before it.
    pub(in crate::toolkits) fn option(&self, prefix: &str) -> Option<&str> {
        self.spec.args.iter().rev().find_map(|arg| arg.strip_prefix(prefix))
    }

    /// Whether such a file lies beside the program, or in its package.
    pub(in crate::toolkits) fn has_file(&self, name: &str) -> bool {
        match &self.packaged {
            Some(names) => names.contains(OsStr::new(name)),
            None => self.file.with_file_name(name).exists(),
        }
    }

    /// Whether the program is a script whose beginning has any of these words.
    pub(in crate::toolkits) fn is_script_with(&self, words: &[&str]) -> bool {
        let mut start = Vec::new();
        let is_read = File::open(&self.file).and_then(|file| file.take(16_384).read_to_end(&mut start)).is_ok();
        let start = String::from_utf8_lossy(&start);
        is_read && start.starts_with("#!") && words.iter().any(|word| start.contains(word))
    }
}

/// What a toolkit adds to a command.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Additions {
    /// They go before the caller's.
    pub args: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    /// Whether the app is to get a DevTools channel.
    pub devtools: bool,
}

pub(in crate::toolkits) struct LaunchRules {
    /// False for a toolkit without accessibility, whose tree is not waited for.
    pub has_accessibility: bool,
    /// What to do about an app that runs and has no tree.
    pub advice: &'static str,
    /// Whether this process is known to tell of its pages, so that an empty one is blank or has yet to load.
    pub tells_pages: fn(u32) -> bool,
    /// Variables that switch accessibility on for one process, and never the screen reader.
    pub switches: &'static [(&'static str, &'static str)],
    /// Those among them that are lists with colons, in which the user may have entries too.
    pub lists: &'static [&'static str],
    /// Variables that switch it off.
    pub blockers: &'static [&'static str],
    /// Variables that make it insist on Wayland or on X11.
    pub display_preferences: &'static [&'static str],
    /// Variables that keep it on X11, although it finds a compositor.
    pub x11_variables: &'static [(&'static str, &'static str)],
    /// A variable that keeps its apps' profiles in this folder, however they are started.
    pub profile_variable: fn(&Path) -> Option<(&'static str, String)>,
    /// Adds what the program needs, if it is one of this toolkit's.
    pub prepare: fn(&Launch, &mut Additions),
    /// The processes to which the program would hand its work, although it has what `prepare` adds.
    pub running_instances: fn(&Launch) -> Vec<u32>,
}

impl LaunchRules {
    pub const DEFAULT: Self = Self {
        has_accessibility: true,
        advice: "it has not joined the accessibility bus: restart it with `offhand launch`",
        tells_pages: |_| false,
        switches: &[],
        lists: &[],
        blockers: &[],
        display_preferences: &[],
        x11_variables: &[],
        profile_variable: |_| None,
        prepare: |_, _| {},
        running_instances: |_| Vec::new(),
    };
}
