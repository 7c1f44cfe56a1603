//! `notifications`: listing them, dismissing them and running their actions.

use std::fmt::{self, Display};

use clap::{Args, ValueEnum};
use offhand_core::{Code, Error, Result, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::{Behaviour, Scope};
use crate::context::Context;
use crate::recording::draft::Draft;
use crate::reply::acted::Effect;
use crate::reply::element::cell;
use crate::text::names;
use crate::tree::selector::{numbered, prefer};

/// What to do with a notification.
#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum NotificationOp {
    #[default]
    List,
    Dismiss,
    Act,
}

/// List the notifications that are showing, dismiss one, or run its action
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Notifications {
    /// What to do
    #[arg(value_enum, default_value_t)]
    pub op: NotificationOp,
    /// Its id, such as n3, or part of its text; needed if there are several
    pub which: Option<String>,
    /// The action's label; needed if there are several and none is the default
    pub action: Option<String>,
}

/// A notification.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Notification {
    /// Its id, such as `n3`.
    pub id: String,
    /// What its sender calls itself.
    pub app: String,
    /// Its heading.
    pub title: String,
    /// Its text.
    pub body: String,
    /// The labels of its actions.
    pub actions: Vec<String>,
}

impl Notification {
    pub(super) fn of(native: &offhand_core::Notification) -> Self {
        let app = native.apps.first().cloned().unwrap_or_default();
        let actions = native.actions.iter().map(|(_, label)| label.clone()).collect();
        Self { id: format!("n{}", native.id), app, title: native.title.clone(), body: native.body.clone(), actions }
    }
}

pub(crate) fn says(notification: &offhand_core::Notification, text: &str) -> bool {
    [&notification.title, &notification.body].iter().any(|own| names::contains(own, &names::normal(text)))
}

/// The reply to [`Notifications`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NotificationList {
    /// Those that are showing, oldest first; after `dismiss` or `act`, that one.
    pub notifications: Vec<Notification>,
    /// After `dismiss` or `act`, what was seen of the effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

/// The only one, or an error that lists what there is.
fn only<T>(mut found: Vec<T>, what: &str, choices: &str) -> Result<T> {
    if found.len() > 1 {
        let message = format!("{} {what}s match", found.len());
        return Err(Error::new(Code::Ambiguous, message, format!("name one of: {choices}")));
    }
    found.pop().ok_or_else(|| Error::new(Code::NotFound, format!("no {what} matches"), format!("there are: {choices}")))
}

impl Notifications {
    fn means(&self, notification: &offhand_core::Notification) -> bool {
        let Some(which) = &self.which else { return true };
        match numbered(which, 'n').or(which.parse().ok()) {
            Some(id) => id == notification.id,
            None => says(notification, which),
        }
    }

    /// The key and the label of the action that is meant.
    fn action_of<'a>(&self, notification: &'a offhand_core::Notification) -> Result<&'a (String, String)> {
        let mut actions: Vec<_> = notification.actions.iter().collect();
        match &self.action {
            Some(wanted) => actions.retain(|(key, label)| key == wanted || names::same(label, wanted)),
            None => prefer(&mut actions, |(key, _)| key == "default"),
        }
        let labels: Vec<String> = notification.actions.iter().map(|(_, label)| quote(label)).collect();
        only(actions, "action", &labels.join(", "))
    }
}

impl Define for Notifications {
    const BEHAVIOUR: Behaviour = Behaviour { scope: Scope::Desktop, is_tool: false, ..Behaviour::ACT };
    const EXAMPLES: &[&str] = &["notifications", "notifications dismiss n3", "notifications act 'Export done' Open"];

    fn make_lasting(&mut self, draft: &mut Draft) {
        self.which = draft.reply["notifications"][0]["title"].as_str().map(String::from);
    }

    fn run(&self, cx: &Context) -> Result<NotificationList> {
        let all = cx.notifications.list()?;
        let meant: Vec<_> = all.iter().filter(|notification| self.means(notification)).collect();
        if self.op == NotificationOp::List {
            let notifications = meant.into_iter().map(Notification::of).collect();
            return Ok(NotificationList { notifications, effect: None });
        }

        let titles: Vec<String> = all.iter().map(|one| format!("n{} {}", one.id, quote(&one.title))).collect();
        let choices = if titles.is_empty() { "none".to_owned() } else { titles.join(", ") };
        let notification = only(meant, "notification", &choices)?;
        let action = if self.op == NotificationOp::Act { Some(self.action_of(notification)?) } else { None };
        let effect = if cx.notifications.answer(notification, action)? { Effect::Verified } else { Effect::Sent };
        Ok(NotificationList { notifications: vec![Notification::of(notification)], effect: Some(effect) })
    }
}

impl Display for Notification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} ({})", self.id, quote(&self.title), quote(&self.body), cell(&self.app))?;
        self.actions.iter().try_for_each(|label| write!(f, " [{}]", quote(label)))
    }
}

impl Display for NotificationList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.notifications.is_empty() {
            return writeln!(f, "no notifications");
        }
        let effect = match self.effect {
            None => "",
            Some(Effect::Verified) => ": verified",
            Some(_) => ": sent",
        };
        self.notifications.iter().try_for_each(|one| writeln!(f, "{one}{effect}"))
    }
}
