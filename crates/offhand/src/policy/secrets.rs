//! Values that the service types and no client sees.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, LogError, NodeId, Result, quote};
use parking_lot::Mutex;

use super::apps::AppNames;
use super::redact::Masker;
use super::rules::denied;
use crate::files;
use crate::home::Home;
use crate::system::keyring::{self, Secret};

pub(crate) const PREFIX: &str = "OFFHAND_SECRET_";
/// Ends the variable that binds a secret from the environment to apps.
const APPS: &str = "__APPS";
/// The names of the keyring's secrets that have been typed, which a new service has to go on masking.
const TYPED: &str = "typed-secrets";

/// How long a keyring that has not given a secret is left alone.
const RETRY_TIME: Duration = Duration::from_secs(5);

/// A secret's name as it is kept: as in its variable.
pub(crate) fn canonical(name: &str) -> Result<String> {
    let fits = (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let name = name.to_uppercase().replace('-', "_");
    if !fits || name.contains("__") {
        let message = format!("{} is no name for a secret", quote(&name));
        return Err(Error::invalid(message, "use letters, digits, dashes and single underscores"));
    }
    Ok(name)
}

fn from_environment(name: &str) -> Option<Secret> {
    let value = std::env::var(format!("{PREFIX}{name}")).ok().filter(|value| !value.is_empty())?;
    let apps = std::env::var(format!("{PREFIX}{name}{APPS}")).unwrap_or_default();
    Some(Secret { value, apps: apps.split(',').filter(|app| !app.trim().is_empty()).map(String::from).collect() })
}

/// The content of [`TYPED`], a name on each line.
fn typed_names(home: &Home) -> String {
    fs::read_to_string(home.data.join(TYPED)).unwrap_or_default()
}

/// A secret from the keyring, which the person is asked to unlock if need be.
fn from_keyring(name: &str) -> Result<Secret> {
    let reason = match keyring::get(name, true) {
        Ok(Some(secret)) => return Ok(secret),
        Ok(None) => String::new(),
        Err(error) => format!(", and {}", error.message),
    };
    let hint = format!(
        "the person sets it with `offhand secret set {name}`, or as {PREFIX}{name} in the service's environment"
    );
    Err(Error::new(Code::NotFound, format!("there is no secret {name}{reason}"), hint))
}

/// What a service masks because of secrets.
#[derive(Default)]
pub(crate) struct Secrets(Mutex<Known>);

#[derive(Default)]
struct Known {
    values: BTreeSet<String>,
    fields: Vec<NodeId>,
    /// The apps that have had one outside a password field, from where it could be copied.
    apps: BTreeSet<String>,
    /// The typed names that have been found, and when to look for the others again.
    names: BTreeSet<String>,
    retry: Option<Deadline>,
}

impl Secrets {
    pub fn new() -> Self {
        let names = std::env::vars_os().filter_map(|(name, _)| Some(name.to_str()?.strip_prefix(PREFIX)?.to_owned()));
        let values = names
            .filter(|name| !name.ends_with(APPS))
            .filter_map(|name| from_environment(&name))
            .map(|secret| secret.value);
        Self(Mutex::new(Known { values: values.collect(), ..Known::default() }))
    }

    /// Adds to a masker all that is known, here or by another of the user's services.
    pub fn fill(&self, home: &Home, masker: &mut Masker) {
        // A keyring that is locked is not asked to open for this.
        self.look_up(&typed_names(home), |name| keyring::get(name, false));
        let known = self.0.lock();
        masker.secrets = known.values.iter().cloned().collect();
        masker.fields = known.fields.clone();
    }

    /// Learns the values of the typed secrets that are not known yet.
    ///
    /// The lock is free while the keyring is asked, which can take seconds. A call that comes meanwhile asks for
    /// itself, and so does not go on without the value.
    fn look_up(&self, typed_names: &str, ask_keyring: impl Fn(&str) -> Result<Option<Secret>>) {
        for name in self.names_to_look_up(typed_names) {
            let secret = ask_keyring(name).or_log("read a typed secret from the keyring").flatten();
            let mut known = self.0.lock();
            match secret {
                Some(secret) => {
                    known.names.insert(name.into());
                    known.values.insert(secret.value);
                }
                None => known.retry = Some(Deadline::after(RETRY_TIME)),
            }
        }
    }

    fn names_to_look_up<'a>(&self, typed_names: &'a str) -> Vec<&'a str> {
        let known = self.0.lock();
        if known.retry.is_some_and(|retry| !retry.passed()) {
            return Vec::new();
        }
        typed_names.lines().filter(|name| !known.names.contains(*name)).collect()
    }

    /// A secret for typing into this app. It is masked from now on.
    pub fn take(&self, home: &Home, name: &str, app: AppNames) -> Result<String> {
        let name = canonical(name)?;
        let in_environment = from_environment(&name);
        let is_from_keyring = in_environment.is_none();
        let secret = match in_environment {
            Some(secret) => secret,
            None => from_keyring(&name)?,
        };
        if !secret.apps.is_empty() && !secret.apps.iter().any(|pattern| app.fit(pattern)) {
            return Err(denied(format!("the secret {name} is not for {}", quote(app.program))));
        }

        let typed = typed_names(home);
        if is_from_keyring && typed.lines().all(|known| known != name) {
            files::replace(&home.data.join(TYPED), format!("{typed}{name}\n").as_bytes())?;
        }
        self.hide(&secret.value);
        Ok(secret.value)
    }

    /// Masks this too, such as what an app has made of a secret.
    pub fn hide(&self, value: &str) {
        if !value.is_empty() {
            self.0.lock().values.insert(value.to_owned());
        }
    }

    pub fn mark_app(&self, app: &str) {
        self.0.lock().apps.insert(app.into());
    }

    pub fn was_typed_in(&self, app: &str) -> bool {
        self.0.lock().apps.contains(app)
    }

    /// Treats a field as a password field or, once its content has been replaced, no longer.
    pub fn mark_field(&self, field: &NodeId, secret: bool) {
        let fields = &mut self.0.lock().fields;
        fields.retain(|known| known != field);
        if secret {
            fields.push(field.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn the_keyring_is_asked_without_the_lock_and_once_for_each_name() {
        let secrets = Secrets::default();
        let questions = Cell::new(0);
        let keyring = |name: &str| {
            assert!(!secrets.0.is_locked());
            questions.set(questions.get() + 1);
            Ok(Some(Secret { value: format!("value of {name}"), apps: Vec::new() }))
        };
        secrets.look_up("A\n", keyring);
        secrets.look_up("A\nB\n", keyring);
        assert_eq!(questions.get(), 2);
        assert_eq!(Vec::from_iter(&secrets.0.lock().values), ["value of A", "value of B"]);
    }

    #[test]
    fn a_keyring_that_gives_nothing_is_left_alone_for_a_while() {
        let secrets = Secrets::default();
        assert_eq!(secrets.names_to_look_up("A\n"), ["A"]);
        secrets.look_up("A\n", |_| Ok(None));
        assert!(secrets.names_to_look_up("A\n").is_empty());
    }
}
