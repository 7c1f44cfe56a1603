//! Profiles laid over each other, and the questions that they answer.

use offhand_core::{Chord, Code, Error, Key, Modifiers, Result};

use super::apps::{AppNames, DENIED, SHELLS};
use super::consent::{self, Dialog, Kind, Reason};
use super::profile::{self, Approval, Foreground, Loaded, Profile, Showing};
use super::redact::Pattern;
use crate::text::names;

const PAUSE_CHORD: Chord = Chord { modifiers: Modifiers::CTRL.union(Modifiers::ALT), key: Key::Char('.') };

pub(crate) fn denied(message: impl Into<String>) -> Error {
    Error::new(Code::PolicyDenied, message, "the person's profile forbids this; tell them, and seek no way round it")
}

/// Profiles laid over each other. Each can only narrow what those before it allow.
#[derive(Clone, Default)]
pub(crate) struct Policy {
    layers: Vec<Loaded>,
    /// How many of the layers are the person's. The rest is a client's.
    person_layers: usize,
    pub patterns: Vec<Pattern>,
}

impl Policy {
    pub fn new(layers: Vec<Loaded>) -> Result<Self> {
        let policy = layers.into_iter().try_fold(Self::default(), Self::narrowed)?;
        Ok(Self { person_layers: policy.layers.len(), ..policy })
    }

    /// What holds while the profile is broken: no app can be seen.
    pub fn closed() -> Self {
        let profile = Profile { allow: Some(Vec::new()), read_only: true, ..Profile::default() };
        Self { layers: vec![Loaded { profile, ..Loaded::default() }], ..Self::default() }
    }

    pub fn narrowed(mut self, layer: Loaded) -> Result<Self> {
        let refuse = |cause| profile::bad(&layer.source, cause, "mend the profile");
        layer.profile.validate().map_err(refuse)?;
        for pattern in &layer.profile.redact {
            self.patterns.push(Pattern::new(pattern).map_err(refuse)?);
        }
        self.layers.push(layer);
        Ok(self)
    }

    fn profiles(&self) -> impl Iterator<Item = &Profile> {
        self.layers.iter().map(|layer| &layer.profile)
    }

    /// Those that the person has set, as against a client.
    fn persons_profiles(&self) -> impl Iterator<Item = &Profile> {
        self.profiles().take(self.person_layers)
    }

    /// The entries of the person's `allow`.
    fn allowed_by_person(&self) -> impl Iterator<Item = &String> {
        self.persons_profiles().flat_map(|profile| profile.allow.iter().flatten())
    }

    /// The strictest value of a setting. A client's profile counts only where it is stricter than the person's.
    fn strictest<T: Ord + Copy>(&self, default: T, setting: impl Fn(&Profile) -> Option<T>) -> T {
        let persons = self.persons_profiles().filter_map(&setting).max().unwrap_or(default);
        self.profiles().filter_map(setting).fold(persons, T::max)
    }

    pub fn sources(&self) -> Vec<String> {
        self.layers.iter().map(|layer| layer.source.clone()).collect()
    }

    pub fn notes(&self) -> Vec<&str> {
        self.layers.iter().filter_map(|layer| layer.notes.as_deref()).collect()
    }

    /// Whether the person's own `allow` names this app, as a wildcard alone does not.
    pub fn names(&self, app: AppNames) -> bool {
        self.allowed_by_person().any(|pattern| pattern.contains(char::is_alphanumeric) && app.fit(pattern))
    }

    /// Whether it names this very file.
    pub fn names_path(&self, path: &str) -> bool {
        self.allowed_by_person().any(|entry| entry == path)
    }

    /// Whether a list of denied apps has it, as against `allow` leaving it out.
    pub fn denies(&self, app: AppNames) -> bool {
        let by_profiles = self.profiles().flat_map(|profile| &profile.deny).map(String::as_str);
        DENIED.iter().copied().chain(by_profiles).any(|pattern| app.resemble(pattern))
    }

    pub fn denies_any(&self) -> bool {
        self.profiles().any(|profile| !profile.deny.is_empty())
    }

    pub fn confirms_scripts(&self) -> bool {
        self.strictest(true, |profile| profile.confirm_js)
    }

    pub fn allows(&self, app: AppNames) -> bool {
        let mut lists = self.profiles().filter_map(|profile| profile.allow.as_ref());
        !self.denies(app) && lists.all(|allowed| allowed.iter().any(|pattern| app.fit(pattern)))
    }

    /// Whether this is a terminal or run dialog by its name.
    pub fn is_shell(app: AppNames) -> bool {
        SHELLS.iter().any(|pattern| app.resemble(pattern))
    }

    pub fn is_read_only(&self) -> bool {
        self.profiles().any(|profile| profile.read_only)
    }

    fn confirm_labels(&self) -> impl Iterator<Item = &str> {
        self.profiles().flat_map(|profile| &profile.confirm_labels).map(String::as_str)
    }

    /// Only the person can exempt a label, and only by naming all of it.
    fn exempts(&self, label: &str) -> bool {
        let mut exempt = self.persons_profiles().flat_map(|profile| &profile.exempt_labels);
        exempt.any(|pattern| names::same(pattern, label) || names::glob(&names::normal(pattern), &names::normal(label)))
    }

    /// Why pressing a control needs confirmation, if it does. `dialog` is given if it answers one.
    pub fn judge(&self, kind: Kind, label: &str, dialog: Option<&Dialog>) -> Option<Reason> {
        let is_exempt = || self.exempts(label) || dialog.is_some_and(|dialog| self.exempts(&dialog.title));
        match consent::judge(kind, label, dialog) {
            Some(reason) if !is_exempt() => Some(reason),
            _ => consent::listed(label, self.confirm_labels()),
        }
    }

    /// The same for a label that may have been misread.
    pub fn judge_misread(&self, kind: Kind, label: &str, dialog: Option<&Dialog>) -> Option<Reason> {
        if let Some(reason) = self.judge(kind, label, dialog) {
            return Some(reason);
        }
        if kind == Kind::Choice || self.exempts(label) {
            return None;
        }
        consent::of_misread(label, self.confirm_labels())
    }

    pub fn confirms_key(&self, chord: Chord) -> bool {
        let keys = self.profiles().flat_map(|profile| &profile.confirm_keys);
        keys.filter_map(|key| key.trim().parse::<Chord>().ok()).any(|key| key.is_like(chord))
    }

    pub fn confirms_clicks(&self) -> bool {
        self.profiles().any(|profile| profile.confirm_at_clicks)
    }

    /// An agent that has a shell could do without offhand what it confirms. One that has only MCP could not.
    pub fn approval(&self, is_over_mcp: bool) -> Approval {
        self.strictest(if is_over_mcp { Approval::Person } else { Approval::Agent }, |profile| profile.approval)
    }

    pub fn foreground(&self) -> Foreground {
        self.strictest(Foreground::OnRequest, |profile| profile.foreground)
    }

    pub fn overlay(&self) -> Showing {
        self.strictest(Showing::Auto, |profile| profile.overlay)
    }

    /// As the person wrote it, and parsed.
    pub fn pause_chord(&self) -> (String, Chord) {
        if let Some(text) = self.persons_profiles().find_map(|profile| profile.pause_chord.as_ref())
            && let Ok(chord) = text.trim().parse()
        {
            return (text.clone(), chord);
        }
        ("ctrl+alt+period".into(), PAUSE_CHORD)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn layer() -> impl Strategy<Value = Loaded> {
        let names = || prop::collection::vec("[ab*]{1,2}", 0..3);
        let foreground =
            prop::option::of(prop::sample::select(&[Foreground::Always, Foreground::OnRequest, Foreground::Never][..]));
        let approval = prop::option::of(prop::sample::select(&[Approval::Agent, Approval::Person][..]));
        (prop::option::of(names()), names(), any::<bool>(), foreground, approval).prop_map(
            |(allow, deny, read_only, foreground, approval)| Loaded {
                profile: Profile { allow, deny, read_only, foreground, approval, ..Profile::default() },
                ..Loaded::default()
            },
        )
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_clients_profile_only_narrows(persons in layer(), clients in layer(), app in "[ab]{1,2}") {
            let active = Policy::new(vec![persons]).unwrap();
            let both = active.clone().narrowed(clients).unwrap();
            prop_assert!(active.allows(AppNames::only(&app)) || !both.allows(AppNames::only(&app)));
            prop_assert_eq!(both.names(AppNames::only(&app)), active.names(AppNames::only(&app)));
            prop_assert!(both.foreground() >= active.foreground() && both.approval(true) >= active.approval(true));
            prop_assert!(both.is_read_only() || !active.is_read_only());
            prop_assert!(!both.allows(AppNames::only("KeePassXC")));
            let in_flatpak = AppNames { program: &app, package: Some("com.bitwarden.desktop") };
            prop_assert!(!both.allows(in_flatpak));
        }
    }
}
