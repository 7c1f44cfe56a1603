//! Installed apps, and which of them a name means.

use offhand_core::{Code, Error, InstalledApp, LaunchSpec, Result, quote};

use super::call::Call;
use crate::policy::apps::{AppNames, app_matches, without_exe};
use crate::text::names;
use crate::tree::selector::prefer;

/// The apps that this client may start.
pub(crate) struct InstalledApps<'a> {
    pub call: &'a Call<'a>,
}

impl InstalledApps<'_> {
    /// Whether it may start an entry. One that goes through an interpreter is known by its script or its id, and one that
    /// goes through Flatpak or snapd by its package or the command in that.
    pub fn may_launch(&self, app: &InstalledApp) -> bool {
        let command = app.args.iter().find_map(|arg| arg.strip_prefix("--command=")).filter(|_| app.package.is_some());
        let own = AppNames { program: command.unwrap_or(&app.program), package: app.package.as_deref() };
        let mut names = vec![own, AppNames::only(&app.id)];
        if !app.direct {
            names.extend(app.args.iter().map(|arg| AppNames::only(arg)));
        }
        let is_visible =
            if app.direct { self.call.may_see(own) } else { names.iter().any(|name| self.call.may_see(*name)) };
        let is_denied = || names.iter().any(|name| self.call.policy.denies(*name));
        let would_give_shell = || app.terminal && self.call.is_confined && !self.call.policy.names(own);
        is_visible && !is_denied() && !would_give_shell()
    }

    pub fn installed(&self) -> Vec<InstalledApp> {
        self.call.desktop.installed().iter().filter(|app| self.may_launch(app)).cloned().collect()
    }

    /// The entry that a launch means, unless it means a program.
    pub fn entry_for(&self, spec: &LaunchSpec) -> Result<Option<InstalledApp>> {
        let wanted = spec.program.as_str();
        if !self.call.is_confined
            && let Some(shortcut) = self.call.platform().shortcut(&spec.folder.join(wanted))
        {
            return Ok(Some(shortcut));
        }
        if wanted.contains(['/', '\\']) || is_on_path(spec) {
            return Ok(None);
        }
        self.entry_named(wanted, |_| false)
    }

    /// The entry that stands for a program which this client may not start by itself, as the Start menu's Notepad does
    /// for `notepad`.
    pub fn entry_in_place_of(&self, program: &str) -> Result<Option<InstalledApp>> {
        if program.contains(['/', '\\']) {
            return Ok(None);
        }
        let only_starts_it =
            |app: &InstalledApp| app.direct && app.args.is_empty() && app_matches(&app.program, program);
        self.entry_named(without_exe(program), only_starts_it)
    }

    /// The one entry of this id or name, or else the first that `also_fits`.
    fn entry_named(&self, wanted: &str, also_fits: impl Fn(&InstalledApp) -> bool) -> Result<Option<InstalledApp>> {
        let by_id = |app: &InstalledApp| app.id.eq_ignore_ascii_case(wanted.trim_end_matches(".desktop"));
        let by_package = |app: &InstalledApp| app.package.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(wanted));
        let (mut found, others): (Vec<_>, Vec<_>) = self
            .installed()
            .into_iter()
            .partition(|app| by_id(app) || names::same(&app.name, wanted) || by_package(app));
        prefer(&mut found, by_id);
        if found.len() > 1 {
            let ids: Vec<String> = found.iter().map(|app| quote(&app.id)).collect();
            let message = format!("{} apps are called {}", ids.len(), quote(wanted));
            return Err(Error::new(Code::Ambiguous, message, format!("use {}", ids.join(" or "))));
        }
        Ok(found.pop().or_else(|| others.into_iter().find(also_fits)))
    }
}

/// Whether the program is in a folder of the client's `PATH`.
fn is_on_path(spec: &LaunchSpec) -> bool {
    let path = spec.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map_or("", |(_, path)| path);
    let file_names = ["", std::env::consts::EXE_SUFFIX].map(|suffix| format!("{}{suffix}", spec.program));
    std::env::split_paths(path).any(|folder| file_names.iter().any(|name| folder.join(name).is_file()))
}
