//! Finding a program, and the window that it opens.

use std::collections::HashSet;
use std::path::PathBuf;

use offhand_backend::launch::{Progress, await_window, is_new};
use offhand_core::{
    Code, Deadline, Error, InstalledApp, LaunchSpec, Platform, Result, Window, WindowId, WindowKind, quote,
};

use crate::api::{Shell, Shortcut, Started};
use crate::paths::{file_name, plain_path};

/// Comes before the id of a Store app, as it does for Explorer.
pub const PACKAGED: &str = r"shell:AppsFolder\";
/// These run whatever they are given.
const LAUNCHERS: &[&str] = &[
    "cmd",
    "powershell",
    "powershell_ise",
    "pwsh",
    "wscript",
    "cscript",
    "mshta",
    "rundll32",
    "explorer",
    "control",
    "mmc",
    "msiexec",
    "python",
    "pythonw",
    "py",
    "pyw",
    "java",
    "javaw",
    "node",
    "wsl",
    "bash",
];
const TERMINALS: &[&str] =
    &["cmd", "powershell", "powershell_ise", "pwsh", "wt", "wsl", "bash", "git-bash", "git-cmd", "mintty"];

fn stem(path: &str) -> String {
    file_name(path).to_lowercase().trim_end_matches(".exe").to_owned()
}

/// None for a shortcut to a document, a folder or a web page.
pub fn app_of(Shortcut { name, target, args, folder }: Shortcut) -> Option<InstalledApp> {
    let stem = stem(&target);
    let packaged = target.starts_with(PACKAGED);
    let terminal = TERMINALS.contains(&stem.as_str()) || packaged && stem.contains("terminal");
    let direct = !LAUNCHERS.contains(&stem.as_str());
    let id = if packaged { file_name(&target).to_owned() } else { name.clone() };
    if !packaged && !target.to_lowercase().ends_with(".exe") {
        return None;
    }
    Some(InstalledApp { name, id, program: target, args, folder, direct, terminal, package: None })
}

/// A name is looked for on the path and not in the client's folder, where anything can lie under any name.
fn locate(shell: &dyn Shell, spec: &LaunchSpec) -> Option<PathBuf> {
    let file = if spec.program.to_lowercase().ends_with(".exe") {
        spec.program.clone()
    } else {
        format!("{}.exe", spec.program)
    };
    // An alias of a Store app is a link that cannot be followed.
    let exists = |path: &PathBuf| path.symlink_metadata().is_ok_and(|meta| !meta.is_dir());
    if file.contains(['/', '\\']) {
        return Some(spec.folder.join(file)).filter(exists);
    }
    let path = spec.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map_or("", |(_, path)| path);
    let folders = std::env::split_paths(path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&file)).find(exists).or_else(|| shell.registered(&file))
}

/// The new window of the process or of one that it has started. Once it has handed over and ended, a window of an app
/// of its name counts too, if that is new or has a new title.
fn opened(now: &[Window], old: &[Window], family: &HashSet<u32>, handed_to: Option<&str>) -> Option<WindowId> {
    if let Some(own) = now.iter().rfind(|window| family.contains(&window.pid) && is_new(window, old)) {
        return Some(own.id);
    }
    let name = handed_to?;
    let is_changed = |window: &Window| !old.iter().any(|old| old.id == window.id && old.title == window.title);
    let namesake = |window: &&Window| window.kind != WindowKind::Popup && stem(&window.app) == name;
    now.iter().filter(namesake).rfind(|window| is_changed(window)).map(|window| window.id)
}

/// The new window of the Store app that a stub of this name has had the system start, which makes it no child of the
/// stub. Its name is a longer form of the stub's, as `CalculatorApp` is of `calc`.
fn opened_by_stub(now: &[Window], old: &[Window], stub: &str, is_store_app: impl Fn(u32) -> bool) -> Option<WindowId> {
    let is_meant = |window: &&Window| stem(&window.app).starts_with(stub) && is_store_app(window.pid);
    now.iter().filter(|window| is_new(window, old)).rfind(is_meant).map(|window| window.id)
}

/// The same with the program's full path.
fn resolve(shell: &dyn Shell, spec: &LaunchSpec) -> Result<LaunchSpec> {
    if spec.program.starts_with(PACKAGED) {
        return Ok(spec.clone());
    }
    let Some(path) = locate(shell, spec) else {
        let message = format!("there is no program {}", quote(&spec.program));
        return Err(Error::new(
            Code::NotFound,
            message,
            "give the path of its .exe, or a name from `apps --installed`",
        ));
    };
    Ok(LaunchSpec { program: plain_path(&path), ..spec.clone() })
}

/// Adds the processes that those of a family have started. `parents` has each process with its parent.
fn add_descendants(family: &mut HashSet<u32>, parents: &[(u32, u32)], earlier: &HashSet<u32>) {
    // The number of a parent that has ended is given again, so what was there before is nobody's child.
    while let Some((child, _)) = parents
        .iter()
        .find(|(child, parent)| family.contains(parent) && !family.contains(child) && !earlier.contains(child))
    {
        family.insert(*child);
    }
}

pub fn launch(
    platform: &dyn Platform,
    shell: &dyn Shell,
    spec: &LaunchSpec,
    start: impl FnOnce(LaunchSpec) -> Result<Box<dyn Started>>,
    deadline: Deadline,
) -> Result<WindowId> {
    let resolved = resolve(shell, spec)?;
    let stem = stem(&resolved.program);
    let old = platform.windows()?;
    let earlier: HashSet<u32> = shell.parents().into_iter().map(|(pid, _)| pid).collect();
    let started = start(resolved)?;
    let pid = started.pid();
    let mut family = HashSet::from([pid]);
    await_window(&spec.program, pid, platform.pulse(), deadline, || {
        let exit_code = started.exit_code();
        let parents = shell.parents();
        add_descendants(&mut family, &parents, &earlier);
        let now = platform.windows()?;
        let handed_to = if exit_code.is_some() { Some(stem.as_str()) } else { None };
        if let Some(window) = opened(&now, &old, &family, handed_to) {
            return Ok(Progress::Opened(window));
        }
        let is_store_app = |pid| shell.store_app_of_process(pid).is_some();
        if exit_code == Some(0)
            && let Some(window) = opened_by_stub(&now, &old, &stem, is_store_app)
        {
            return Ok(Progress::Opened(window));
        }
        // A Store app runs once, and activating it again opens nothing.
        if spec.program.starts_with(PACKAGED)
            && let Some(window) = now.iter().rfind(|window| window.pid == pid)
        {
            return Ok(Progress::Opened(window.id));
        }
        let is_any_running = parents.iter().any(|(pid, _)| family.contains(pid));
        Ok(match exit_code {
            Some(code) if code != 0 && !is_any_running => Progress::Ended(Some(format!("status {code:#x}"))),
            _ => Progress::Starting,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{WS_CAPTION, WS_VISIBLE, WindowInfo};

    fn window(pid: u32, app: &str, title: &str) -> Window {
        let bounds = offhand_core::Rect::new(0, 0, 9, 9);
        let record = WindowInfo {
            hwnd: pid,
            title: title.into(),
            style: WS_VISIBLE | WS_CAPTION,
            bounds,
            ..WindowInfo::default()
        };
        crate::toplevel::windows(&[record], 0, |_| (pid, app.into())).remove(0)
    }

    #[test]
    fn a_strangers_window_is_never_the_launched_one() {
        let old = [window(1, "Edit.exe", "a")];
        let family = HashSet::from([7]);
        let now = [window(1, "Edit.exe", "b"), window(2, "chat.exe", "hello")];
        assert_eq!((opened(&now, &old, &family, None), opened(&old, &old, &family, Some("edit"))), (None, None));
        assert_eq!(opened(&now, &old, &family, Some("edit")), Some(WindowId(1)));
    }

    #[test]
    fn a_stub_stands_for_the_new_store_app_that_is_called_after_it() {
        let old = [window(1, "CalculatorApp.exe", "Calculator")];
        let is_store_app = |pid| pid != 3;
        let mut now = vec![old[0].clone(), window(2, "Photos.exe", "Photos"), window(3, "calcium.exe", "Lab")];
        assert_eq!(opened_by_stub(&now, &old, "calc", is_store_app), None);
        now.insert(0, window(4, "CalculatorApp.exe", "Calculator"));
        assert_eq!(opened_by_stub(&now, &old, "calc", is_store_app), Some(WindowId(4)));
    }

    #[test]
    fn a_shortcut_through_a_shell_is_no_direct_app() {
        let app = |target: &str| {
            app_of(Shortcut { target: target.into(), ..Shortcut::default() }).map(|app| (app.direct, app.terminal))
        };
        assert_eq!(
            [r"C:\Erp\erp.EXE", r"C:\Windows\cmd.exe", r"C:\help.chm"].map(app),
            [Some((true, false)), Some((false, true)), None]
        );
        assert_eq!(app(r"shell:AppsFolder\Microsoft.WindowsTerminal_8wekyb3d8bbwe!App"), Some((true, true)));
    }
}
