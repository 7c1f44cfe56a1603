//! Starting an app with accessibility on, and finding the window that it opens.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use offhand_backend::launch::{Progress, await_window, is_new};
use offhand_core::{Code, Deadline, Error, LaunchSpec, LogError, Pulse, Result, Window, WindowId, WindowKind, quote};

use crate::display::Display;
use crate::package::{self, Package};
use crate::process::{self, Exits};
use crate::toolkits::{self, Launch};
use crate::{desktop, devtools, sys};

/// How long an app that a second start has handed its work to gets to open a new window.
const HANDOVER_TIME: Duration = Duration::from_secs(2);

fn locate(spec: &LaunchSpec) -> Result<PathBuf> {
    let path =
        spec.env.iter().find(|(name, _)| name == "PATH").map_or("/usr/local/bin:/usr/bin:/bin", |(_, path)| path);
    offhand_unix::locate(&spec.program, &spec.folder, path).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("there is no program {}", quote(&spec.program)),
            "give the name of an executable on PATH, or its path; its arguments go after --",
        )
    })
}

/// Refuses a launch on a private desktop whose window would open on another.
fn check_stays_on_desktop(launch: &Launch, folder: &Path, windows: &[Window]) -> Result<()> {
    let is_here = |pid: u32| windows.iter().any(|window| window.pid == pid) || desktop::is_member(pid, folder);
    let Some(pid) = toolkits::running_instances(launch).find(|pid| !is_here(*pid)) else { return Ok(()) };
    Err(Error::unsupported(
        format!(
            "{} would hand over to process {pid}, which has its profile open on another desktop",
            quote(&launch.spec.program)
        ),
        "quit it there, or name another profile, as with --user-data-dir=FOLDER",
    ))
}

/// The client's environment, with all that names a desktop or switches accessibility put right.
fn set_environment(command: &mut Command, spec: &LaunchSpec, display: &Display) {
    command.env_clear();
    // An MCP client may have stripped these.
    command.envs(desktop::PREFERENCES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs(spec.env.iter().cloned());
    // The app belongs on the service's desktop, whichever one the client is on.
    for name in desktop::VARIABLES {
        match std::env::var_os(name) {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    if let Some(folder) = desktop::own_folder() {
        command.envs(toolkits::profile_variables(&desktop::profiles_folder(&folder)));
    }
    for name in toolkits::blockers() {
        command.env_remove(name);
    }
    command.envs(toolkits::switches_beside(&spec.env));
    if let Display::Wayland(wayland) = display {
        command.env("WAYLAND_DISPLAY", wayland.name());
        return;
    }
    // An app would prefer any compositor that it finds, where it is not seen.
    for name in toolkits::display_preferences().chain(["WAYLAND_DISPLAY"]) {
        command.env_remove(name);
    }
    command.envs(toolkits::x11_variables());
}

fn output(spec: &LaunchSpec) -> Stdio {
    let file = spec.output.as_ref().and_then(|file| file.try_clone().or_log("pass on the file for the app's output"));
    file.map_or_else(Stdio::null, Stdio::from)
}

/// On a private desktop, a folder for the app's own profile. A snap may write only to its own folders.
fn profile_folder(spec: &LaunchSpec, package: Option<&Package>) -> Option<PathBuf> {
    let name = match package {
        Some(package) if package.kind == package::Kind::Snap => return None,
        Some(package) => &package.id,
        None => process::file_name(&spec.program),
    };
    Some(desktop::profiles_folder(&desktop::own_folder()?).join(name))
}

fn spawn(display: &Display, program: &Path, launch: &Launch, package: Option<&Package>) -> Result<Child> {
    let spec = launch.spec;
    let additions = toolkits::additions(launch);
    let profile = launch.profile.as_deref().filter(|_| !additions.args.is_empty());
    // Firefox does not make the folder that an argument names.
    if let Some(profile) = profile {
        offhand_unix::private_folder(profile)?;
    }
    let mut command = Command::new(package.map_or(program, |package| package.launcher(program)));
    // This closes all descriptors, so it comes before any are passed.
    offhand_unix::detach(&mut command);
    let mut added = additions.args;
    if additions.devtools {
        added.push(offhand_backend::devtools::FLAG.into());
        sys::pass_descriptors(&mut command, devtools::pipes().map_err(Error::internal)?);
    }
    let args = match package {
        Some(package) => package.arguments(spec, added, profile),
        None => [added, spec.args.clone()].concat(),
    };
    command.args(args).current_dir(&spec.folder);
    set_environment(&mut command, spec, display);
    command.envs(additions.variables);
    command.stdin(Stdio::null()).stdout(output(spec)).stderr(output(spec));
    command.spawn().map_err(|cause| {
        let message = format!("cannot start {}: {cause}", quote(&spec.program));
        Error::new(Code::PermissionDenied, message, "check that it runs from a shell")
    })
}

/// A program that has been started, and has yet to show a window.
struct Starting<'a> {
    spec: &'a LaunchSpec,
    package: Option<&'a Package>,
    child: Child,
    windows_before: Vec<Window>,
    /// Set once it has ended with success, as a second start of a single-instance app does.
    handover: Option<Deadline>,
}

impl Starting<'_> {
    fn is_own(&self, window: &Window) -> bool {
        let pid = self.child.id();
        process::session(window.pid) == Some(pid) || process::lineage(window.pid).any(|ancestor| ancestor == pid)
    }

    fn is_of_same_name(&self, window: &Window) -> bool {
        match self.package {
            Some(package) => window.package.as_ref() == Some(&package.id),
            None => window.app.split('.').next() == process::file_name(&self.spec.program).split('.').next(),
        }
    }

    fn check(&mut self, display: &Display) -> Result<Progress> {
        let status = self.child.try_wait().map_err(Error::internal)?;
        let windows = display.windows()?;
        let mut new = windows.iter().filter(|window| is_new(window, &self.windows_before));
        if let Some(window) = new.find(|window| self.is_own(window) || status.is_some() && self.is_of_same_name(window))
        {
            return Ok(Progress::Opened(window.id));
        }
        let Some(status) = status else { return Ok(Progress::Starting) };
        if !status.success() {
            return Ok(Progress::Ended(Some(status.to_string())));
        }
        // It may have opened a tab in the one window that the first has.
        if self.handover.get_or_insert_with(|| Deadline::after(HANDOVER_TIME)).passed() {
            let is_main = |window: &&Window| window.kind != WindowKind::Popup && window.owner.is_none();
            let candidates: Vec<&Window> =
                windows.iter().filter(is_main).filter(|one| self.is_of_same_name(one)).collect();
            if let [only] = candidates[..] {
                return Ok(Progress::Opened(only.id));
            }
        }
        Ok(Progress::Starting)
    }
}

pub(crate) fn launch(
    display: &Display,
    pulse: &Pulse,
    exits: &Arc<Exits>,
    spec: &LaunchSpec,
    deadline: Deadline,
) -> Result<WindowId> {
    let windows_before = display.windows()?;
    let program = locate(spec)?;
    let package = Package::started_by(&program, &spec.args);
    let launch = Launch {
        spec,
        file: program.canonicalize().or_log("resolve the program's links").unwrap_or_else(|| program.clone()),
        packaged: package.as_ref().map(|package| package.file_names(spec, deadline)),
        profile: profile_folder(spec, package.as_ref()),
    };
    if let Some(folder) = desktop::own_folder() {
        check_stays_on_desktop(&launch, &folder, &windows_before)?;
    }
    let child = spawn(display, &program, &launch, package.as_ref())?;
    let pid = child.id();
    let mut starting = Starting { spec, package: package.as_ref(), child, windows_before, handover: None };
    let window = await_window(&spec.program, pid, pulse, deadline, || starting.check(display));
    exits.adopt(starting.child);
    window.map_err(|error| explain_snap(error, package.as_ref()))
}

/// snapd wants a systemd scope for a strict snap, and a private desktop's bus has no systemd.
fn explain_snap(mut error: Error, package: Option<&Package>) -> Error {
    let is_snap = package.is_some_and(|package| package.kind == package::Kind::Snap);
    if is_snap && error.code == Code::AppError && desktop::own_folder().is_some() {
        error.hint = "most snaps cannot start on a private desktop: use your own, or another build of the app".into();
    }
    error
}
