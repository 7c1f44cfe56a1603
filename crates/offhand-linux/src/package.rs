//! A command that starts a Flatpak app or a snap. Its program is only a launcher, and the app is in its package.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use offhand_core::{Deadline, LaunchSpec, LogError};

use crate::process::file_name;

/// As deep as `usr/lib/firefox/libxul.so`.
const MAX_DEPTH: usize = 4;
const MAX_FILES: usize = 50_000;
const FORWARD_FILES: &str = "--file-forwarding";
const SNAP_FOLDERS: [&str; 2] = ["/snap", "/var/lib/snapd/snap"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Flatpak,
    Snap,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Package {
    pub kind: Kind,
    pub id: String,
    /// How many of the command's arguments are its launcher's. The app's own follow.
    launcher_args: usize,
}

/// A name such as `org.example.Editor`, also in a ref such as `app/org.example.Editor/x86_64/stable`.
fn flatpak_id(argument: &str) -> Option<&str> {
    let id = argument.strip_prefix("app/").unwrap_or(argument).split('/').next()?;
    (!id.starts_with('-') && !id.contains('=') && id.split('.').count() >= 3).then_some(id)
}

/// The snap that a link such as `/snap/bin/libreoffice.calc` runs.
fn snap_name(link: &Path) -> Option<&str> {
    let is_snaps = SNAP_FOLDERS.iter().any(|folder| link.parent() == Some(&Path::new(folder).join("bin")));
    link.file_name()?.to_str()?.split('.').next().filter(|_| is_snaps)
}

impl Package {
    /// The package that this program, as it was found on the path, starts with these arguments.
    pub fn started_by(program: &Path, args: &[String]) -> Option<Self> {
        let package = |kind, id: &str, launcher_args| Some(Self { kind, id: id.to_owned(), launcher_args });
        let name = file_name(program.to_str()?);
        if let Some(snap) = snap_name(program) {
            return package(Kind::Snap, snap, 0);
        }
        if program.parent()?.ends_with("flatpak/exports/bin") {
            return package(Kind::Flatpak, name, 0);
        }
        match name {
            // As in the desktop entries that snapd writes.
            "env" => {
                let at = args.iter().position(|arg| !arg.contains('='))?;
                package(Kind::Snap, snap_name(Path::new(&args[at]))?, at + 1)
            }
            "flatpak" if args.first()? == "run" => {
                let (at, id) = args.iter().enumerate().find_map(|(at, arg)| Some((at, flatpak_id(arg)?)))?;
                package(Kind::Flatpak, id, at + 1)
            }
            _ => None,
        }
    }

    fn folder(&self, spec: &LaunchSpec, deadline: Deadline) -> Option<PathBuf> {
        if self.kind == Kind::Snap {
            let current = SNAP_FOLDERS.map(|folder| Path::new(folder).join(&self.id).join("current"));
            return current.into_iter().find(|folder| folder.is_dir());
        }
        let mut command = Command::new("flatpak");
        command.args(["info", "--show-location", &self.id]).envs(spec.env.iter().cloned());
        let location = offhand_unix::start(&mut command, deadline).or_log("ask Flatpak where an app is")?;
        Some(Path::new(location?.trim_end()).join("files")).filter(|folder| folder.is_absolute())
    }

    /// The names of the files near its top, which tell its toolkit.
    pub fn file_names(&self, spec: &LaunchSpec, deadline: Deadline) -> HashSet<OsString> {
        let Some(folder) = self.folder(spec, deadline) else { return HashSet::new() };
        let entries = walkdir::WalkDir::new(folder).max_depth(MAX_DEPTH).into_iter().take(MAX_FILES);
        entries.flatten().map(|entry| entry.file_name().to_owned()).collect()
    }

    /// Whether the program is the script that Flatpak puts on the path for an app. That takes none of Flatpak's options.
    fn is_flatpak_script(&self) -> bool {
        self.kind == Kind::Flatpak && self.launcher_args == 0
    }

    /// The program that gets the [`Self::arguments`], given the one that was found on the path.
    pub fn launcher<'a>(&self, found: &'a Path) -> &'a Path {
        if self.is_flatpak_script() { Path::new("flatpak") } else { found }
    }

    /// The whole command's arguments. `added` go to the app before the caller's, and it may write to `profile`.
    pub fn arguments(&self, spec: &LaunchSpec, added: Vec<String>, profile: Option<&Path>) -> Vec<String> {
        let (launchers, apps) = spec.args.split_at(self.launcher_args);
        if self.kind == Kind::Snap {
            return [launchers, &added, apps].concat();
        }
        let mut all = if self.is_flatpak_script() { vec!["run".into(), self.id.clone()] } else { launchers.to_vec() };
        if !all.iter().any(|arg| arg == FORWARD_FILES) {
            all.insert(1, FORWARD_FILES.into());
        }
        if let Some(profile) = profile {
            all.insert(1, format!("--filesystem={}", profile.display()));
        }
        all.extend(added);
        // Between these marks Flatpak lets the app open a file, as it does for a double click.
        let has_marks = apps.iter().any(|arg| arg.starts_with("@@"));
        for arg in apps {
            if !has_marks && spec.folder.join(arg).is_file() {
                all.extend(["@@".to_owned(), arg.clone(), "@@".to_owned()]);
            } else {
                all.push(arg.clone());
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(line: &str) -> LaunchSpec {
        let mut words = line.split(' ').map(String::from);
        let program = words.next().unwrap();
        let folder = env!("CARGO_MANIFEST_DIR").into();
        LaunchSpec { program, args: words.collect(), folder, env: Vec::new(), output: None }
    }

    fn package(spec: &LaunchSpec) -> Option<Package> {
        Package::started_by(Path::new(&spec.program), &spec.args)
    }

    #[test]
    fn a_launcher_tells_its_package() {
        for (line, wanted) in [
            ("/usr/bin/flatpak run --command=a.b.c org.example.Editor a.b.txt", Some("org.example.Editor")),
            ("/usr/bin/flatpak run app/org.example.Editor/x86_64/beta", Some("org.example.Editor")),
            ("/var/lib/flatpak/exports/bin/org.example.Editor", Some("org.example.Editor")),
            ("/usr/bin/flatpak update org.example.Editor", None),
            ("/snap/bin/libreoffice.calc", Some("libreoffice")),
            ("/usr/bin/env HINT=/var/lib/firefox_firefox.desktop /snap/bin/firefox", Some("firefox")),
            ("/usr/bin/env A=1 editor /snap/bin/firefox", None),
            ("/usr/bin/editor org.example.Editor", None),
        ] {
            assert_eq!(package(&spec(line)).map(|package| package.id).as_deref(), wanted, "{line}");
        }
    }

    #[test]
    fn additions_go_to_the_app_and_files_are_forwarded() {
        let arguments = |line: &str| {
            let spec = spec(line);
            package(&spec).unwrap().arguments(&spec, vec!["--added".into()], Some(Path::new("/own"))).join(" ")
        };
        assert_eq!(
            arguments("/usr/bin/flatpak run --file-forwarding a.b.C --new Cargo.toml"),
            "run --filesystem=/own --file-forwarding a.b.C --added --new @@ Cargo.toml @@"
        );
        for launcher in ["/usr/bin/flatpak run a.b.C", "/var/lib/flatpak/exports/bin/a.b.C"] {
            assert_eq!(
                arguments(&format!("{launcher} Cargo.toml")),
                "run --filesystem=/own --file-forwarding a.b.C --added @@ Cargo.toml @@"
            );
        }
        assert_eq!(arguments("/usr/bin/env A=1 /snap/bin/c Cargo.toml"), "A=1 /snap/bin/c --added Cargo.toml");
    }
}
