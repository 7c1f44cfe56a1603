//! What to call an app. A profile allows and denies apps by this name.

use std::path::Path;

use super::{flatpak, info};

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

/// The options of interpreters whose value is the next argument.
const OPTIONS_WITH_VALUE: &[&str] = &[
    "-W",
    "-X",
    "-I",
    "-cp",
    "-classpath",
    "--class-path",
    "--module-path",
    "--add-opens",
    "--add-exports",
    "--add-modules",
    "-p",
];

/// Parts of a path that say nothing of which app it is.
const COMMON_FOLDERS: &[&str] = &["", ".", "app", "resources", "dist", "out", "build", "src", "lib"];

const MAX_SPACES_IN_PATH: usize = 16;

pub(crate) fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

/// The last part of a name such as `org.example.Editor`, which is what a profile would call the app.
pub(crate) fn short_name(app_id: &str) -> String {
    let mut parts = app_id.trim_end_matches(".desktop").rsplit('.');
    parts.next().unwrap_or_default().to_lowercase()
}

/// The name of the process's executable, or of its script where that is an interpreter.
pub(crate) fn app_name(pid: u32) -> Option<String> {
    let args = info::arguments(pid);
    let executable = info::executable_name(pid).or_else(|| program_in(&args).map(String::from))?;
    Some(name_from(&executable, &args).to_owned())
}

/// The program by the command line, for a process that hides its executable, as password managers do.
fn program_in(args: &[String]) -> Option<&str> {
    let [line] = args else { return args.first().map(String::as_str) };
    // Chromium and Electron join their arguments into one as they start, and a path may have spaces of its own.
    let starts = line.match_indices(' ').take(MAX_SPACES_IN_PATH).map(|(end, _)| &line[..end]);
    let mut candidates = starts.chain([line.as_str()]);
    candidates.find(|start| Path::new(start).is_file()).or_else(|| line.split(' ').next())
}

/// The id of the Flatpak app or snap that the process runs from.
pub(crate) fn package(pid: u32) -> Option<String> {
    flatpak::app_id(pid).or_else(|| snap_of(info::executable(pid)?.to_str()?).map(String::from))
}

/// A snap's variables and control group would not tell, since what a classic one starts inherits both.
fn snap_of(executable: &str) -> Option<&str> {
    let inside = executable.strip_prefix("/var/lib/snapd").unwrap_or(executable).strip_prefix("/snap/")?;
    inside.split('/').next()
}

/// Whether this program runs whatever it is given.
pub(crate) fn is_interpreter(name: &str) -> bool {
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn name_from<'a>(executable: &'a str, args: &'a [String]) -> &'a str {
    let name = file_name(executable);
    if name.trim_end_matches(|c: char| c.is_ascii_digit()) == "electron" {
        electron_app(args).unwrap_or(name)
    } else if is_interpreter(name) {
        script(name, args).unwrap_or(name)
    } else {
        name
    }
}

/// The app that a system's own Electron runs: `/usr/lib/bitwarden/app.asar` is `bitwarden`.
fn electron_app(args: &[String]) -> Option<&str> {
    // It joins its arguments into one as it starts.
    let mut words = args.iter().flat_map(|arg| arg.split(' ')).skip(1);
    let path = words.find(|word| !word.starts_with('-') && (word.contains('/') || word.ends_with(".asar")))?;
    let mut parts = path.rsplit('/').map(|part| part.trim_end_matches(".asar"));
    parts.find(|part| !part.ends_with("js") && !COMMON_FOLDERS.contains(part))
}

/// The file or module that an interpreter runs. None if its code is on the command line or comes from its input.
fn script<'a>(interpreter: &str, args: &'a [String]) -> Option<&'a str> {
    let mut args = args.iter().skip(1).map(String::as_str);
    loop {
        match args.next()? {
            "-c" | "-e" | "-" => return None,
            "-I" if interpreter.starts_with("py") => {}
            option if OPTIONS_WITH_VALUE.contains(&option) => {
                args.next();
            }
            option if option.starts_with('-') => {}
            script => return Some(file_name(script)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snap_is_known_by_where_its_program_is() {
        assert_eq!(snap_of("/snap/firefox/4793/usr/lib/firefox/firefox"), Some("firefox"));
        assert_eq!(snap_of("/var/lib/snapd/snap/code/9/usr/share/code/code"), Some("code"));
        assert_eq!(snap_of("/home/ada/snap/tool"), None);
    }

    #[test]
    fn joined_arguments_do_not_name_an_app_that_hides_its_executable() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("My Vault");
        std::fs::write(&program, "").unwrap();
        for (line, name) in [
            ("/usr/lib/electron34/electron /usr/lib/bitwarden/app.asar".to_owned(), "bitwarden"),
            ("/app/Bitwarden/bitwarden-app --user-data-dir=/home/ada/other".to_owned(), "bitwarden-app"),
            (format!("{} vault://open/item", program.display()), "My Vault"),
            (program.display().to_string(), "My Vault"),
        ] {
            let args = [line];
            assert_eq!(name_from(program_in(&args).unwrap(), &args), name);
        }
    }

    #[test]
    fn an_interpreter_is_named_after_its_script() {
        for (command, name) in [
            ("/usr/bin/python3.11 -u -W ignore /opt/erp.py x", "erp.py"),
            ("/usr/bin/python3 -m idlelib", "idlelib"),
            ("/usr/bin/python3 -c code", "python3"),
            ("/usr/bin/java -cp lib -jar /opt/a.jar", "a.jar"),
            ("/usr/lib/electron34/electron --ozone-platform=x11 /usr/lib/bitwarden/app.asar", "bitwarden"),
            ("/usr/bin/electron /opt/Notes/resources/app/main.js a.md", "Notes"),
            ("/usr/bin/editor notes.txt", "editor"),
        ] {
            let args: Vec<String> = command.split(' ').map(String::from).collect();
            assert_eq!(name_from(&args[0], &args), name);
        }
    }
}
