//! `click`: pressing an element or a point.

use clap::{Args, ValueEnum};
use offhand_core::{Button, Error, Input, Result, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::parse_at;
use super::definition::Define;
use crate::action::acting::Acting;
use crate::behaviour::{ArgumentKind, Behaviour, Consequence};
use crate::context::Context;
use crate::controls::click::{click, close_menu_left_open};
use crate::controls::in_image::{ImageAction, begin_in_image};
use crate::controls::pointer::{click_at, point_in};
use crate::controls::reveal::bring_into_view;
use crate::desktop::search::Search;
use crate::recording::draft::Draft;
use crate::reply::acted::Acted;
use crate::tree::pixel_nodes::is_drawn;
use crate::tree::view::ElementRef;

/// A mouse button.
#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum MouseButton {
    #[default]
    Left,
    Middle,
    Right,
}

impl From<MouseButton> for Button {
    fn from(button: MouseButton) -> Self {
        match button {
            MouseButton::Left => Self::Left,
            MouseButton::Middle => Self::Middle,
            MouseButton::Right => Self::Right,
        }
    }
}

/// Click an element, and report what changed
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Click {
    /// A ref such as e12, or a selector such as button:Save
    #[arg(required_unless_present = "image", default_value = "", hide_default_value = true)]
    #[serde(default)]
    pub target: String,
    /// X,Y in pixels from the target's corner
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true)]
    pub at: Option<String>,
    /// In place of a target, the shot that --at is in
    #[arg(long, value_name = "ID", requires = "at")]
    pub image: Option<String>,
    /// The mouse button
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    pub button: MouseButton,
    /// 2 for a double click, 3 for a triple one
    #[arg(long, value_name = "N")]
    pub count: Option<u8>,
}

impl Click {
    /// One click of the left button on this target.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }

    fn offset(&self) -> Result<Option<[i32; 2]>> {
        parse_at(self.at.as_deref())
    }

    fn count(&self) -> u8 {
        self.count.unwrap_or(1)
    }

    /// Whether a click on this element has to say where.
    fn needs_offset(&self, target: &ElementRef) -> bool {
        let is_container = target.role.is_collection()
            || matches!(
                target.role,
                Role::Window | Role::Dialog | Role::Document | Role::Group | Role::TabList | Role::ToolBar
            );
        target.is_top() || is_drawn(target) || self.button == MouseButton::Left && is_container
    }

    fn click_in_image(&self, cx: &Context, image: &str, offset: [i32; 2]) -> Result<Acted> {
        let ImageAction { mut acting, target, window, points } = begin_in_image(cx, image, &self.target, &[offset])?;
        let click = Input::Click { at: points[0], button: self.button.into(), count: self.count() };
        acting.send_input(&format!("click {}", cx.presenter.element(&target).title()), &window, vec![click])?;
        let observed = acting.watch()?;
        Ok(acting.report("clicked", &target, observed))
    }

    fn click_element(&self, cx: &Context, offset: Option<[i32; 2]>) -> Result<Acted> {
        let suits = |element: &ElementRef| element.role.is_control() || element.role == Role::Menu;
        let (mut acting, target) = Acting::begin(cx.actor, &mut Search::new(&self.target, &suits)?)?;
        let title = cx.presenter.element(&target).title();
        if offset.is_none() && self.needs_offset(&target) {
            let hint = "name an element in it, or give --at X,Y";
            return Err(Error::invalid(format!("{title} has no one place to click"), hint));
        }

        let what = format!("click {title}");
        if offset.is_none() && self.button == MouseButton::Left && self.count() == 1 {
            click(cx, &mut acting, &target, &what)?;
        } else {
            let shown = bring_into_view(cx, &mut acting, &target)?;
            let point = point_in(cx, &shown, offset)?;
            acting.send(&what, &[click_at(&shown, point, self.button.into(), self.count())])?;
        }
        close_menu_left_open(&mut acting, &target)?;
        let is_label = target.role == Role::Text && target.lineage().all(|around| !around.role.is_control());
        let observed = acting.watch_input(|_| Ok(!is_label || self.button != MouseButton::Left))?;
        Ok(acting.report("clicked", &target, observed))
    }
}

impl Define for Click {
    const BEHAVIOUR: Behaviour = Behaviour {
        consequence: Consequence::Presses,
        arguments: &[("at", ArgumentKind::Literal), ("image", ArgumentKind::ImageId)],
        ..Behaviour::ACT
    };
    const EXAMPLES: &[&str] = &[
        "click e12",
        "click Save",
        "click 'Shipping > button:Edit'",
        "click w1 --at 120,40 --button right",
        "click --image i5d0c41aa --at 310,88",
    ];

    fn check(&self) -> Result<()> {
        if self.target.is_empty() && self.image.is_none() || self.image.is_some() && self.at.is_none() {
            return Err(Error::invalid("there is nothing to click", "give a target, or --image with --at"));
        }
        if let Some(count) = self.count
            && !(1..=3).contains(&count)
        {
            return Err(Error::invalid(format!("cannot click {count} times at once"), "--count is 1, 2 or 3"));
        }
        self.offset()?;
        Ok(())
    }

    fn make_lasting(&mut self, draft: &mut Draft) {
        let mut points = draft.image_points().to_vec();
        if points.is_empty() {
            points.extend(draft.point_without_element(self.offset().unwrap_or_default()));
        }
        if let Some(anchor) = draft.anchor_in_element(&points) {
            self.target = anchor.selector;
            self.at = Some(anchor.offsets.concat());
            self.image = None;
        }
    }

    fn run(&self, cx: &Context) -> Result<Acted> {
        let offset = self.offset()?;
        if let Some([x, y]) = offset {
            cx.gate.note_detail(format!("at {x},{y}"));
        }
        match self.image.as_deref().zip(offset) {
            Some((image, offset)) => self.click_in_image(cx, image, offset),
            None => self.click_element(cx, offset),
        }
    }
}
