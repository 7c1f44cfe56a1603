//! The arguments of `wait`, its reply and its definition.

use std::fmt::{self, Display};
use std::time::Instant;

use clap::Args;
use offhand_core::{Code, Error, Result, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conditions::{Look, TargetCondition, Watcher};
use super::pixels::WatchedPixels;
use crate::behaviour::{ArgumentKind, Behaviour, Purpose, Scope};
use crate::commands::arguments::{parse_region, parse_state};
use crate::commands::definition::Define;
use crate::commands::notifications::Notification;
use crate::context::Context;
use crate::desktop::search::Search;
use crate::recording::draft::Draft;
use crate::reply::element::Element;
use crate::reply::window::WindowInfo;
use crate::tree::view::ElementRef;

/// Wait for an element, or until all conditions hold
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Wait {
    /// What has to exist; --text then looks inside it
    pub target: Option<String>,
    /// This text is shown, in any case
    #[arg(long)]
    pub text: Option<String>,
    /// This text, element or window is no longer there
    #[arg(long, value_name = "TEXT")]
    pub gone: Option<String>,
    /// A window has this in its title
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// The target has this state, such as checked, enabled or unchecked
    #[arg(long, requires = "target")]
    pub state: Option<String>,
    /// The target has this value
    #[arg(long, requires = "target", allow_hyphen_values = true)]
    pub value: Option<String>,
    /// The target is a table or list with this many rows
    #[arg(long, value_name = "N", requires = "target")]
    #[schemars(skip)]
    pub rows: Option<usize>,
    /// The target matches this many elements
    #[arg(long, value_name = "N", requires = "target")]
    #[schemars(skip)]
    pub count: Option<usize>,
    /// The opposite of one --value, --rows, --count or --text
    #[arg(long = "not")]
    #[schemars(skip)]
    pub negated: bool,
    /// A notification with this text is showing
    #[arg(long, value_name = "TEXT")]
    pub notification: Option<String>,
    /// The window has stopped changing
    #[arg(long)]
    pub stable: bool,
    /// The pixels of the target or window have changed
    #[arg(long)]
    pub pixels: bool,
    /// With --pixels, only this part: X,Y,W,H
    #[arg(long, value_name = "X,Y,W,H", requires = "pixels")]
    pub region: Option<String>,
    /// With --pixels, since the shot of this id, and not since now
    #[arg(long, value_name = "ID", requires = "pixels", conflicts_with = "target")]
    pub image: Option<String>,
}

/// The reply to [`Wait`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Waited {
    /// How long it took.
    pub elapsed_ms: u64,
    /// The element that met the condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Element>,
    /// The window that met the condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<WindowInfo>,
    /// The notification that met the condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notification: Option<Notification>,
}

/// The value of a condition that holds. Otherwise it returns how things stand instead.
macro_rules! met {
    ($look:expr) => {
        match $look? {
            Ok(value) => value,
            Err(state) => return Ok(Err(state)),
        }
    };
}

impl Wait {
    /// Waits for this text to be shown.
    pub fn for_text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// Tests each condition once.
    fn look(&self, cx: &Context, watcher: &mut Watcher, pixels: Option<&WatchedPixels>) -> Look<Waited> {
        let mut waited = Waited::default();
        if let Some(title) = &self.title {
            waited.window = Some(met!(watcher.title(title)));
        }
        if let Some(text) = &self.notification {
            waited.notification = Some(met!(watcher.notification(text)));
        }
        if let Some(gone) = &self.gone {
            met!(watcher.gone(gone));
        }
        if let Some(pixels) = pixels {
            waited.window = Some(met!(pixels.changed(cx)));
        }

        match (&self.target, self.count) {
            (Some(target), Some(0)) if !self.negated => met!(watcher.target_gone(target)),
            (Some(selector), Some(count)) => waited.window = Some(met!(watcher.count(selector, count, self.negated))),
            _ => {}
        }

        // What was read from pixels is gone once they have changed.
        let only_watches_pixels = self.pixels && self.text.is_none() && !self.tests_target();
        let mut target = if only_watches_pixels { None } else { met!(watcher.target()) };
        if self.text.is_some() || self.stable {
            let view = match &target {
                Some(target) => target.view.clone(),
                None => met!(watcher.read_scope()),
            };
            match &self.text {
                Some(text) if self.negated => met!(watcher.lacks_text(&view, target.as_ref(), text)),
                Some(text) => target = Some(met!(watcher.text(&view, target.as_ref(), text))),
                None => {}
            }
            if self.stable && !watcher.is_stable(&view) {
                return Ok(Err("the window keeps changing".into()));
            }
            if target.is_none() {
                waited.window.get_or_insert_with(|| cx.presenter.window_info(&view.root));
            }
        }

        if let Some(target) = &target {
            cx.trails.note_expected(target);
            waited.target = Some(cx.presenter.element(target));
        }
        Ok(Ok(waited))
    }

    fn tests_target(&self) -> bool {
        self.state.is_some() || self.value.is_some() || self.rows.is_some()
    }

    fn check_target_conditions(&self) -> Result<()> {
        if self.target.is_none() && (self.tests_target() || self.count.is_some()) {
            return Err(Error::invalid("a state or value needs a target", "name the element that is to have it"));
        }
        if self.count.is_some() && (self.tests_target() || self.text.is_some()) {
            return Err(Error::invalid("a count is of several elements, and the rest of one", "wait for each in turn"));
        }
        let negatable = [self.value.is_some(), self.rows.is_some(), self.count.is_some(), self.text.is_some()];
        if self.negated && negatable.into_iter().filter(|is_given| *is_given).count() != 1 {
            let hint = "give one of --value, --rows, --count and --text; a state has its own opposite";
            return Err(Error::invalid("--not needs exactly one condition", hint));
        }
        Ok(())
    }

    fn watch_pixels(&self, cx: &Context) -> Result<WatchedPixels> {
        let region = self.region.as_deref().map(parse_region).transpose()?;
        match &self.image {
            Some(id) => WatchedPixels::since_image(cx, id, region),
            None => WatchedPixels::since_now(cx, self.target.as_deref(), region),
        }
    }
}

impl Define for Wait {
    const BEHAVIOUR: Behaviour = Behaviour {
        purpose: Purpose::Waits,
        arguments: &[
            ("text", ArgumentKind::Message),
            ("gone", ArgumentKind::TargetOrText),
            ("value", ArgumentKind::Value),
            ("state", ArgumentKind::Literal),
            ("region", ArgumentKind::Literal),
            ("image", ArgumentKind::ImageId),
        ],
        is_recorded: true,
        ..Behaviour::LOOK
    };
    const EXAMPLES: &[&str] = &[
        "wait --text 'Order saved'",
        "wait Save --state enabled",
        "wait --gone Loading --timeout 1m",
        "wait --title 'Save As'",
        "wait Orders --rows 3",
        "wait canvas: --pixels",
    ];

    fn check(&self) -> Result<()> {
        let texts = [&self.target, &self.text, &self.gone, &self.title, &self.notification];
        let has_condition = texts.iter().any(|text| text.is_some()) || self.stable || self.pixels;
        if !has_condition || texts.into_iter().flatten().any(|text| text.trim().is_empty()) {
            return Err(Error::invalid(
                "there is nothing to wait for",
                "give a target, --text, --gone, --title, --notification, --stable or --pixels",
            ));
        }
        if !self.pixels && (self.region.is_some() || self.image.is_some()) {
            return Err(Error::invalid("a region or image is for watching pixels", "add --pixels"));
        }
        self.check_target_conditions()?;
        self.region.as_deref().map(parse_region).transpose()?;
        self.state.as_deref().map(parse_state).transpose()?;
        Ok(())
    }

    fn behaviour(&self) -> Behaviour {
        let is_of_desktop = self.notification.is_some() && self.target.is_none();
        let scope = if is_of_desktop { Scope::Desktop } else { Scope::Current };
        Behaviour { scope, searches_titles: self.title.is_some(), ..Self::BEHAVIOUR }
    }

    fn make_lasting(&mut self, draft: &mut Draft) {
        // Nothing is known of a ref that was gone before the wait began.
        if self.image.is_some() || self.gone.as_deref().is_some_and(|gone| draft.is_unknown_ref(gone)) {
            *self = Self { stable: true, ..Self::default() };
        }
    }

    fn run(&self, cx: &Context) -> Result<Waited> {
        let began = Instant::now();
        let suits = |element: &ElementRef| element.role != Role::Text;
        let mut target = None;
        if let Some(selector) = self.target.as_ref().filter(|_| self.count.is_none()) {
            target = Some(TargetCondition {
                search: Search::new(selector, &suits)?.recalling(),
                state: self.state.as_deref().map(parse_state).transpose()?,
                value: self.value.as_deref(),
                rows: self.rows,
                is_negated: self.negated,
            });
        }
        let mut watcher = Watcher::new(cx, target);
        let pixels = if self.pixels { Some(self.watch_pixels(cx)?) } else { None };

        let waited = cx.call.retry(cx.call.deadline, || {
            cx.resolver.yield_to_handlers()?;
            let state = match self.look(cx, &mut watcher, pixels.as_ref())? {
                Ok(waited) => return Ok(Ok(waited)),
                Err(state) => state,
            };
            let message = format!("after {:?}, {state}", cx.call.timeout);
            let hint = "take a snapshot to see what is there, or give a longer --timeout";
            Ok(Err((Error::new(Code::Timeout, message, hint), watcher.pid)))
        })?;
        Ok(Waited { elapsed_ms: began.elapsed().as_millis() as u64, ..waited })
    }
}

impl Display for Waited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(target) = &self.target {
            write!(f, "{target}")?;
        } else if let Some(window) = &self.window {
            write!(f, "{window}")?;
        } else if let Some(notification) = &self.notification {
            write!(f, "{notification}")?;
        } else {
            write!(f, "gone")?;
        }
        writeln!(f, " after {} ms", self.elapsed_ms)
    }
}
