//! Desktop entries, and the programs that they start.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use freedesktop_desktop_entry::DesktopEntry;
use offhand_core::{InstalledApp, LogError};

use crate::process;

const MAX_BYTES: u64 = 1 << 20;
/// Apps go by their untranslated names.
const NO_LOCALES: &[&str] = &[];
/// The keys by which an entry names its package.
const FLATPAK_KEY: &str = "X-Flatpak";
const SNAP_KEY: &str = "X-SnapInstanceName";

fn parse(file: &Path, text: &str) -> Option<DesktopEntry> {
    // The crate refuses a whole entry for a line that it cannot read, where desktops go on. An entry that was left out
    // would not be known for a terminal, so the lines of no use here are left out instead.
    const KEYS: &[&str] = &["Name", "Exec", "Terminal", "Categories", "Hidden", "NoDisplay", FLATPAK_KEY, SNAP_KEY];
    let is_used = |line: &&str| {
        line.starts_with('[') || line.split_once('=').is_some_and(|(key, _)| KEYS.contains(&key.trim_end()))
    };
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(is_used).collect();
    let decode = |text: &str| DesktopEntry::from_str(file, text, Some(NO_LOCALES));
    let text = lines.join("\n");
    // Many entries escape a character for the shell with one backslash, where the format wants two.
    decode(&text).or_else(|_| decode(&text.replace(r"\\", r"\").replace('\\', r"\\"))).or_log("parse a desktop entry")
}

fn load(file: &Path) -> Option<DesktopEntry> {
    if file.extension()? != "desktop" || !file.is_file() {
        return None;
    }
    let mut text = String::new();
    File::open(file).and_then(|file| file.take(MAX_BYTES).read_to_string(&mut text)).or_log("read a desktop entry")?;
    parse(file, &text)
}

/// Whether an argument stands for the files that an app is to open. Flatpak puts its own marks around those.
fn is_placeholder(argument: &str) -> bool {
    argument.len() == 2 && argument.starts_with('%') || argument.starts_with("@@")
}

/// None if the entry starts nothing, or needs a terminal to run in.
fn app_of(entry: &DesktopEntry) -> Option<InstalledApp> {
    if entry.terminal() {
        return None;
    }
    let id = entry.path.file_stem()?.to_str()?;
    // The crate's own splitting knows no quotes.
    let words = shlex::split(entry.exec()?)?;
    let (program, args) = words.split_first()?;
    let args: Vec<String> = args.iter().filter(|arg| !is_placeholder(arg)).map(|arg| arg.replace("%%", "%")).collect();
    // An entry such as `sh -c …` or `python3 app.py` does not make its first word a desktop app.
    let direct = args.iter().all(|arg| arg.starts_with('-')) && !process::is_interpreter(process::file_name(program));
    Some(InstalledApp {
        name: entry.desktop_entry("Name").unwrap_or(id).to_owned(),
        id: id.to_owned(),
        program: program.clone(),
        args,
        folder: None,
        direct,
        terminal: entry.categories().is_some_and(|all| all.contains(&"TerminalEmulator")),
        package: entry.desktop_entry(FLATPAK_KEY).or_else(|| entry.desktop_entry(SNAP_KEY)).map(String::from),
    })
}

pub(crate) fn read(file: &Path) -> Option<InstalledApp> {
    app_of(&load(file)?)
}

/// The folders of entries, the user's own first. The crate's list of them panics for a user without a home.
fn folders() -> Vec<PathBuf> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let own = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")? + "/.local/share"));
    let shared = variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    // Only a login shell has these among the shared ones.
    let own_flatpaks = own.iter().map(|own| format!("{own}/flatpak/exports/share"));
    let packages = own_flatpaks.chain(["/var/lib/flatpak/exports/share".into(), "/var/lib/snapd/desktop".into()]);
    let roots = own.iter().map(PathBuf::from).chain(std::env::split_paths(&shared)).chain(packages.map(PathBuf::from));
    roots.map(|root| root.join("applications")).collect()
}

/// The apps that a menu shows, and every terminal.
pub(crate) fn all() -> Vec<InstalledApp> {
    let files = folders().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    // The first entry of a name hides the later ones.
    let mut seen = HashSet::new();
    let entries = files.filter(|file| seen.insert(file.file_name())).filter_map(|file| load(&file.path()));
    let listed = |entry: DesktopEntry| {
        let is_shown = !entry.hidden() && !entry.no_display();
        app_of(&entry).filter(|app| is_shown || app.terminal)
    };
    entries.filter_map(listed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn app(lines: &str) -> Option<InstalledApp> {
        let text = format!("[Desktop Entry]\n{lines}\n[Desktop Action x]\nExec=other\n");
        app_of(&parse(Path::new("id.desktop"), &text)?)
    }

    #[test]
    fn an_entry_gives_its_command_and_whether_that_is_the_app_itself() {
        let erp = app("Name[de]=Buch\nName=Books\nExec = \"/opt/my app/erp\" --new %U").unwrap();
        assert_eq!(erp.name, "Books");
        assert_eq!(erp.program, "/opt/my app/erp");
        assert_eq!(erp.args, ["--new"]);
        assert!(erp.direct);
        for lines in ["Exec=sh -c 'x'", "Exec=env A=1 app", "Exec=python3"] {
            assert!(!app(lines).unwrap().direct, "{lines}");
        }
        assert_eq!(app("Exec=vim %F\nTerminal=true"), None);
        assert_eq!(app("Name=none"), None);
    }

    #[test]
    fn a_terminal_is_known_in_an_entry_that_breaks_the_rules() {
        let term =
            app("stray words\nKeywords=a\\;b\nExec=/opt/my\\ term\nCategories=System;TerminalEmulator;").unwrap();
        assert_eq!(term.program, "/opt/my term");
        assert!(term.terminal);
    }
}
