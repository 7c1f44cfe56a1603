//! `fill`: several fields in one call.

use std::fmt::{self, Display};

use clap::{ArgMatches, Args, FromArgMatches};
use offhand_core::{Code, Error, Node, Result, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::definition::Define;
use super::typing::Type;
use crate::behaviour::{ArgumentKind, Behaviour, Consequence};
use crate::context::Context;
use crate::ipc::link::Link;
use crate::reply::acted::{Acted, Effect};
use crate::reply::change::{Change, Op, write_changes};
use crate::reply::element::Element;
use crate::text::values::same_value;
use crate::tree::selector::Target;

const MAX_FIELDS: usize = 200;

/// A control and its value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Field {
    /// A ref or selector
    pub target: String,
    /// Text, number, option, on or off
    pub text: String,
}

/// Set several fields, options and ticks, in order
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Fill {
    /// Each target, then its value; on or off for a tick
    #[serde(deserialize_with = "fields_or_words")]
    #[schemars(with = "Vec<String>")]
    pub fields: Vec<Field>,
}

const UNPAIRED: &str = "each target needs a value after it";

fn paired(words: &[String]) -> Option<Vec<Field>> {
    let (pairs, []) = words.as_chunks() else { return None };
    Some(pairs.iter().map(|[target, text]| Field { target: target.clone(), text: text.clone() }).collect())
}

/// An MCP tool has only lists of words, as the command line has.
fn fields_or_words<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Field>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Given {
        Fields(Vec<Field>),
        Words(Vec<String>),
    }
    match Given::deserialize(input)? {
        Given::Fields(fields) => Ok(fields),
        Given::Words(words) => paired(&words).ok_or_else(|| serde::de::Error::custom(UNPAIRED)),
    }
}

/// Set several fields, options and ticks, in order
#[derive(Args)]
struct Words {
    /// Each target followed by its text, number or option, or by on or off
    #[arg(required = true, value_name = "TARGET VALUE", allow_negative_numbers = true)]
    fields: Vec<String>,
}

impl Args for Fill {
    fn augment_args(command: clap::Command) -> clap::Command {
        Words::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Words::augment_args_for_update(command)
    }
}

impl FromArgMatches for Fill {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Some(fields) = paired(&Words::from_arg_matches(matches)?.fields) else {
            let message = format!("{UNPAIRED}\n\nquote what has spaces: fill 'First name' Ada Express on");
            return Err(clap::Error::raw(clap::error::ErrorKind::WrongNumberOfValues, message));
        };
        Ok(Self { fields })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|fill| *self = fill)
    }
}

impl Fill {
    /// Gives each target its value.
    pub fn new(fields: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self {
            fields: fields
                .into_iter()
                .map(|(target, text)| Field { target: target.into(), text: text.into() })
                .collect(),
        }
    }

    fn steps(&self) -> impl Iterator<Item = Type> {
        self.fields.iter().map(|field| Type::new(&field.target, &field.text))
    }
}

/// The reply to [`Fill`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Filled {
    /// All of it as one action, with the weakest effect that a field had. Its target is a password field, or else the last.
    #[serde(flatten)]
    pub acted: Acted,
    /// The controls, as each was once it was set.
    pub fields: Vec<Element>,
    /// The refs of those that could not be read back.
    pub unverified: Vec<String>,
}

/// Adds a later change to the earlier ones, so that each element has one.
fn merge(changes: &mut Vec<Change>, later: Change) {
    let reference = |side: &Option<Element>| side.as_ref().map(|element| element.reference.clone());
    let is_of_same =
        |earlier: &Change| earlier.after.is_some() && reference(&earlier.after) == reference(&later.before);
    let Some(index) = changes.iter().position(is_of_same).filter(|_| later.lines.is_empty()) else {
        return changes.push(later);
    };
    let earlier = changes.remove(index);
    if earlier.op == Op::Added && later.op == Op::Changed {
        changes.extend([earlier, later]);
    } else if earlier.before.as_ref().map(Element::line) != later.after.as_ref().map(Element::line) {
        changes.push(Change::new(earlier.before, later.after));
    }
}

/// Whether a field has the value that it was given, which its app may since have written its own way.
fn still_holds(set: &Element, now: &Element) -> bool {
    let text = |element: &Element| element.value.clone().unwrap_or_default();
    let any_field = Node { role: Role::TextBox, ..Node::default() };
    set.is("checked") == now.is("checked") && same_value(&any_field, &text(now), &text(set))
}

impl Filled {
    fn of(acted: &Acted) -> Self {
        let acted = Acted { did: "filled".into(), changes: Vec::new(), changes_omitted: 0, ..acted.clone() };
        Self { acted, fields: Vec::new(), unverified: Vec::new() }
    }

    fn add(&mut self, step: Acted) {
        let all = &mut self.acted;
        if step.effect != Effect::Verified {
            self.unverified.push(step.target.reference.clone());
            all.effect = if all.effect == Effect::Sent { Effect::Sent } else { step.effect };
        }
        all.route = all.route.max(step.route);
        all.undisturbed &= step.undisturbed;
        all.changes_omitted += step.changes_omitted;
        all.note = step.note.filter(|_| !step.undisturbed).or(all.note.take().filter(|_| !all.undisturbed));
        step.changes.into_iter().for_each(|change| merge(&mut all.changes, change));
        // A flow keeps a line's values out of its reports if its target is a password field.
        if !all.target.is("secret") {
            all.target.clone_from(&step.target);
        }
        self.fields.push(step.target);
    }

    /// The error if a step has undone what an earlier one set, as a choice of country may empty the city.
    fn undone_by(&self, step: &Acted) -> Option<Error> {
        let changed =
            step.changes.iter().filter(|change| change.op == Op::Changed).filter_map(|change| change.after.as_ref());
        let undone = changed.filter(|now| now.reference != step.target.reference).find(|now| {
            self.fields
                .iter()
                .rfind(|field| field.reference == now.reference)
                .is_some_and(|field| !still_holds(field, now))
        })?;
        let message = format!("setting {} has changed an earlier field: {}", step.target.title(), undone.line());
        Some(Error::new(Code::Mismatch, message, "fill them in another order, or undo what links the two"))
    }

    /// The error of a later field, with what was done before it.
    fn interrupted(&self, mut error: Error) -> Error {
        let titles: Vec<String> = self.fields.iter().map(Element::title).collect();
        error.message += &format!("; before that, it had set {}", titles.join(", "));
        error.after_sending()
    }
}

impl Define for Fill {
    const BEHAVIOUR: Behaviour = Behaviour {
        consequence: Consequence::SetsControl,
        arguments: &[("text", ArgumentKind::TypedText)],
        // A recording has a line for each field.
        is_recorded: false,
        ..Behaviour::ACT
    };
    const EXAMPLES: &[&str] = &["fill Customer 'Ada Lovelace' Country Japan Quantity 3 Express on"];

    fn check(&self) -> Result<()> {
        if !(1..=MAX_FIELDS).contains(&self.fields.len()) {
            return Err(Error::invalid(
                format!("`fill` takes 1 to {MAX_FIELDS} fields"),
                "give each target and its value",
            ));
        }
        self.steps().try_for_each(|step| step.target.parse::<Target>().and_then(|_| step.check()))
    }

    /// Each field is a call of its own, and so is permitted, logged and recorded as one.
    fn call(self, link: &Link) -> Result<Filled> {
        let mut filled: Option<Filled> = None;
        for (index, step) in self.steps().enumerate() {
            let mut link = Link { options: link.options.clone(), ..*link };
            link.options.in_run.ends_row &= index + 1 == self.fields.len();
            let outcome =
                step.send(&link).and_then(|acted| match filled.as_ref().and_then(|so_far| so_far.undone_by(&acted)) {
                    Some(error) => Err(error),
                    None => Ok(acted),
                });
            match (outcome, &filled) {
                (Ok(acted), _) => filled.get_or_insert_with(|| Filled::of(&acted)).add(acted),
                (Err(error), Some(so_far)) => return Err(so_far.interrupted(error)),
                (Err(error), None) => return Err(error),
            }
        }
        filled.ok_or_else(|| Error::invalid("there is no field to fill", "give each target and its value"))
    }

    fn run(&self, _: &Context) -> Result<Filled> {
        Err(Error::internal("a client sends the fields of `fill` one by one"))
    }
}

impl Display for Filled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let titles: Vec<String> = self.fields.iter().map(Element::title).collect();
        write!(f, "filled {}: ", titles.join(", "))?;
        self.acted.write_effect(f)?;
        if !self.unverified.is_empty() {
            write!(f, "; not read back: {}", self.unverified.join(", "))?;
        }
        writeln!(f)?;
        // What a later field has done to an earlier one does not go without saying.
        let is_implied = |change: &Change| {
            let is_as_verified = |after: &Element| {
                let has_value = |field: &Element| field.reference == after.reference && field.value == after.value;
                self.fields.iter().any(has_value) && !self.unverified.contains(&after.reference)
            };
            change.before.is_some() && change.after.as_ref().is_some_and(is_as_verified)
        };
        write_changes(f, self.acted.changes.iter().filter(|change| !is_implied(change)), self.acted.changes_omitted)
    }
}
