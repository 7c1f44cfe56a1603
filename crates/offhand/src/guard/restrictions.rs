//! What an agent may not reach even in an app that it may use: a terminal, a program, a script.

use std::path::Path;
use std::sync::Arc;

use offhand_core::{Button, Chord, Code, Error, Input, Key, LaunchSpec, NodeId, Result, Role, quote};

use super::approval::Approver;
use super::gate::Gate;
use super::strategy::Strategy;
use crate::desktop::apps::InstalledApps;
use crate::desktop::call::Call;
use crate::desktop::reader::Reader;
use crate::policy::apps::{AppNames, is_same_path};
use crate::policy::profile::Approval;
use crate::policy::rules::denied;
use crate::tree::view::{ElementRef, View};

/// Whether input is a left click beside an element, or text for another that is seen to have the focus first.
fn stays_out_of(element: &ElementRef, steps: &[Input]) -> bool {
    let edits = |step: &Input| match step {
        Input::Key(chord) => {
            *chord == Chord::ctrl(Key::Char('a')) || matches!(chord.key, Key::End | Key::Backspace | Key::Delete)
        }
        Input::Text(text) => !text.trim_end_matches('\n').contains(['\n', '\t']),
        step => matches!(step, Input::Select(..)),
    };
    match steps {
        [Input::Click { at: point, button: Button::Left, .. }] => {
            element.bounds.is_some_and(|own| !own.contains(*point))
        }
        [Input::Focus(node, _), Input::Key(chord)] if *chord == Key::Enter.into() => node != element.receiver(),
        [Input::Focus(node, _), rest @ ..] => node != element.receiver() && rest.iter().all(edits),
        _ => false,
    }
}

fn may_reach_terminal(view: &Arc<View>, strategy: &Strategy) -> bool {
    let is_terminal = |element: &ElementRef| element.native_role == "terminal";
    match strategy {
        Strategy::Semantic(node, _) => view.get(node).is_some_and(|element| is_terminal(&element)),
        Strategy::Input(window, steps) => view
            .all()
            .filter(is_terminal)
            .any(|terminal| terminal.window().id == window.id && !stays_out_of(&terminal, steps)),
    }
}

/// Refuses what would get round the profile.
pub(crate) struct Restrictions<'a> {
    pub call: &'a Call<'a>,
    pub apps: &'a InstalledApps<'a>,
    pub reader: &'a Reader<'a>,
    pub gate: &'a Gate<'a>,
    pub approver: &'a Approver<'a>,
}

impl Restrictions<'_> {
    /// Keeps an MCP client from a terminal inside another app.
    pub fn check_no_terminal(&self, element: &ElementRef, strategy: &Strategy) -> Result<()> {
        let is_restricted = self.call.is_confined && !self.call.policy.names(AppNames::of(element.window()));
        if is_restricted && may_reach_terminal(&element.view, strategy) {
            return Err(denied("this window has a terminal in it, and `allow` does not name its app"));
        }
        Ok(())
    }

    /// Refuses a script that could carry masked text out in another form, and confirms any other.
    pub fn check_script(&self, window: &ElementRef, expression: &str) -> Result<()> {
        let pages_before = self.unmasked_pages(&window.view)?;
        if !self.call.policy.confirms_scripts() {
            return Ok(());
        }
        self.approver.confirm(&format!("run this script in {}: {}", quote(&window.name), quote(expression)))?;
        if self.approver.approval() == Approval::Person {
            let now = self.reader.read(&window.view.root, window.view.limits.clone())?;
            if self.unmasked_pages(&now)? != pages_before {
                return Err(Error::new(
                    Code::StaleRef,
                    "the page changed while the person was asked",
                    "take a new snapshot",
                ));
            }
        }
        Ok(())
    }

    /// The pages of a reading. An error if anything in them is masked, or could be.
    fn unmasked_pages(&self, view: &Arc<View>) -> Result<Vec<NodeId>> {
        if !self.call.policy.patterns.is_empty() || view.all().any(|element| element.masked != 0) {
            return Err(denied("a script could read what is masked in this page"));
        }
        Ok(view.all().filter(|element| element.role == Role::Document).map(|page| page.id.clone()).collect())
    }

    /// Gives what is to be started, which for an app's name or entry is that entry's command.
    pub fn check_launch(&self, spec: &LaunchSpec) -> Result<LaunchSpec> {
        let mut entry = self.apps.entry_for(spec)?;
        let name = quote(&spec.program);
        self.call.audit.borrow_mut().target = Some(name.clone());
        self.gate.note_detail(format!("{} arguments", spec.args.len()));

        let is_allowed = match &entry {
            Some(entry) => self.apps.may_launch(entry),
            None => self.call.may_see(AppNames::only(&spec.program)),
        };
        if !is_allowed {
            return Err(denied(format!("{name} may not be launched")));
        }
        if self.call.is_confined {
            if entry.is_none() && !self.is_named_in_profile(&spec.program) && !self.is_installed(&spec.program) {
                let refusal = || denied(format!("{name} is no installed desktop app, and `allow` does not name it"));
                entry = Some(self.apps.entry_in_place_of(&spec.program)?.ok_or_else(refusal)?);
            }
            self.confirm_arguments(spec)?;
        }

        let Some(entry) = entry else { return Ok(spec.clone()) };
        // The caller's arguments may be paths that count from the caller's folder.
        let own_folder = entry.folder.filter(|folder| spec.args.is_empty() && folder.is_dir());
        let folder = own_folder.unwrap_or_else(|| spec.folder.clone());
        Ok(LaunchSpec {
            program: entry.program,
            args: [entry.args, spec.args.clone()].concat(),
            folder,
            ..spec.clone()
        })
    }

    fn is_named_in_profile(&self, program: &str) -> bool {
        let is_path = program.contains(['/', '\\']);
        self.call.policy.names(AppNames::only(program)) && (!is_path || self.call.policy.names_path(program))
    }

    /// A path has to be the app's own, since any file can be called after an installed app.
    fn is_installed(&self, program: &str) -> bool {
        self.call.desktop.installed().iter().filter(|app| app.direct).any(|app| {
            is_same_path(&app.program, program)
                || Path::new(&app.program).file_name().is_some_and(|name| name == program)
        })
    }

    /// Confirms a launch with any argument that is no URL and no file.
    fn confirm_arguments(&self, spec: &LaunchSpec) -> Result<()> {
        let is_url =
            |arg: &str| ["http://", "https://", "file://", "mailto:"].iter().any(|scheme| arg.starts_with(scheme));
        let is_file = |arg: &str| !arg.starts_with(['-', '+']) && spec.folder.join(arg).exists();
        if spec.args.iter().all(|arg| is_url(arg) || is_file(arg)) {
            return Ok(());
        }
        let args: Vec<String> = spec.args.iter().map(|arg| quote(arg)).collect();
        self.approver.confirm(&format!("launch {} with {}", quote(&spec.program), args.join(" ")))
    }
}
