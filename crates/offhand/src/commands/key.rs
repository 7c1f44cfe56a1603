//! `key`: pressing keys, and holding them.

use clap::Args;
use offhand_core::{Chord, Error, Held, Input, Result, Traits, escape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::hold_time;
use super::definition::Define;
use crate::action::acting::Acting;
use crate::behaviour::{ArgumentKind, Behaviour};
use crate::context::Context;
use crate::controls::key_sequence::{
    batches_of, is_character, may_give_command, new_focus, receiver_of_keys, send_batches, track_edit,
};
use crate::desktop::search::Search;
use crate::input::held::not_held;
use crate::ipc::link::Link;
use crate::recording::draft::Draft;
use crate::reply::acted::Acted;

/// Press keys in turn in the front dialog or window
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Key {
    /// Keys such as enter, tab, esc, f5 or ctrl+shift+s
    #[arg(required = true)]
    pub keys: Vec<String>,
    /// Give this element the focus first
    #[arg(long, value_name = "TARGET")]
    pub on: Option<String>,
    /// Hold them down, until --up
    #[arg(long, conflicts_with = "up")]
    #[serde(default)]
    pub down: bool,
    /// Release them
    #[arg(long)]
    #[serde(default)]
    pub up: bool,
    /// Release them after this long all the same (30s)
    #[arg(long, value_name = "TIME", requires = "down")]
    #[schemars(skip)]
    pub limit: Option<String>,
}

impl Key {
    /// Presses these keys.
    pub fn new(keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { keys: keys.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// One argument may hold several keys.
    fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for argument in &self.keys {
            if argument.trim().is_empty() {
                names.push(argument.as_str());
            } else {
                names.extend(argument.split_whitespace());
            }
        }
        names
    }

    fn holds_or_releases(&self) -> bool {
        self.down || self.up
    }

    /// The keys for the audit log. Letters pressed one by one are typed text too, and so are hidden.
    fn detail(&self) -> String {
        let is_text = |name: &str| name.parse().is_ok_and(is_character);
        let names: Vec<&str> = self.names().into_iter().map(|name| if is_text(name) { "*" } else { name }).collect();
        let suffix = if self.down {
            " down"
        } else if self.up {
            " up"
        } else {
            ""
        };
        names.join(" ") + suffix
    }

    /// The steps of `--down` or `--up`.
    fn hold_steps(&self) -> Result<Vec<Input>> {
        let held = self.names().into_iter().map(Held::keys).collect::<Result<Vec<_>>>()?.concat();
        if held.len() > 8 || self.down == self.up {
            return Err(Error::invalid("up to 8 keys can be held or released", "give either --down or --up"));
        }
        Ok(if self.down {
            held.into_iter().map(Input::Down).collect()
        } else {
            held.into_iter().rev().map(Input::Up).collect()
        })
    }

    fn chords(&self) -> Result<Vec<Chord>> {
        if !(1..=200).contains(&self.names().len()) {
            return Err(Error::invalid("`key` takes 1 to 200 keys", "for text use `type`"));
        }
        self.names().iter().map(|name| name.parse()).collect()
    }
}

impl Define for Key {
    const BEHAVIOUR: Behaviour = Behaviour {
        arguments: &[("keys", ArgumentKind::Keys), ("on", ArgumentKind::Target), ("limit", ArgumentKind::Literal)],
        ..Behaviour::ACT
    };
    const EXAMPLES: &[&str] = &["key ctrl+s", "key down down enter", "key enter --on Customer", "key shift --down"];

    fn check(&self) -> Result<()> {
        hold_time(self.limit.as_deref())?;
        if self.holds_or_releases() {
            self.hold_steps()?;
        } else {
            self.chords()?;
        }
        Ok(())
    }

    fn call(self, link: &Link) -> Result<Acted> {
        if self.down {
            link.anchor()?;
        }
        self.send(link)
    }

    fn make_lasting(&mut self, draft: &mut Draft) {
        let chords: Vec<Option<Chord>> = self.names().iter().map(|name| name.parse().ok()).collect();
        if let Some(variable) = draft.variable_for_keys(&chords) {
            self.keys = vec![variable];
        }
    }

    fn run(&self, cx: &Context) -> Result<Acted> {
        cx.gate.note_detail(self.detail());
        let held = cx.held.held();
        if self.up && !self.hold_steps()?.iter().all(|step| matches!(step, Input::Up(key) if held.contains(key))) {
            return Err(not_held());
        }
        let (mut acting, target) = match &self.on {
            Some(on) => Acting::begin(cx.actor, &mut Search::new(on, &|element| element.has(Traits::FOCUSABLE))?)?,
            None => Acting::begin_in_front(cx.actor)?,
        };
        acting.hold_time = hold_time(self.limit.as_deref())?;

        let chords = if self.holds_or_releases() { Vec::new() } else { self.chords()? };
        let batches =
            if self.holds_or_releases() { vec![self.hold_steps()?] } else { batches_of(&chords, &target.view) };
        send_batches(cx, &mut acting, &target, batches)?;
        let observed = if self.holds_or_releases() {
            acting.watch()?
        } else {
            acting.watch_input(|acting| may_give_command(acting, &chords))?
        };
        track_edit(cx, &acting, &chords, &observed.view)?;

        let verb = if self.down {
            "holding"
        } else if self.up {
            "released"
        } else {
            "pressed"
        };
        let did = format!("{verb} {} in", escape(&self.names().join(" ")));
        let focus = new_focus(&acting.before, &observed.view);
        let acted = acting.report(&did, &receiver_of_keys(target), observed);
        Ok(Acted { focus: focus.map(|element| cx.presenter.element(&element)), ..acted })
    }
}
