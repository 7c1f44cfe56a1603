//! What a command can ask as it rewrites itself for a recording.

use offhand_core::{Chord, Key, LogError, Pixels, Point, Role, States, Window};
use serde_json::Value;

use crate::desktop::trace::Trace;
use crate::desktop::windows::WindowFinder;
use crate::text::patterns::lasting_pattern;
use crate::text::secret_names::sounds_secret;
use crate::text::shell_words::variable;
use crate::tree::namer::Namer;
use crate::tree::selector::Target;
use crate::tree::view::ElementRef;

/// A text that a recording writes as a variable.
#[derive(Clone)]
pub(crate) struct Password {
    /// The name of its secret or variable.
    pub name: String,
    pub value: String,
}

/// What a recording must not write down.
#[derive(Clone, Default)]
pub(crate) struct Passwords {
    pub named: Vec<Password>,
    /// The text that was last put on the clipboard. It is a password once it is pasted into a field for one.
    copied: Option<String>,
}

/// Points that are tied to an element, and so move with the layout.
pub(crate) struct Anchor {
    pub selector: String,
    /// Each as `X,Y` from the element's corner.
    pub offsets: Vec<String>,
}

/// A step that has been carried out, and is about to be written down.
pub(crate) struct Draft<'a> {
    pub(super) windows: &'a WindowFinder<'a>,
    pub(super) trace: &'a Trace,
    /// Null if the step has failed.
    pub reply: &'a Value,
    pub(super) step_number: usize,
    pub(super) passwords: Passwords,
    /// What a reader has to know, as a comment above the step.
    pub(super) remarks: Vec<String>,
}

/// The name of the secret for a field.
pub(crate) fn secret_name(field: &str) -> String {
    let words = field.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.take(4).collect::<Vec<_>>().join("_").to_uppercase();
    if (1..=64).contains(&name.len()) { name } else { "PASSWORD".into() }
}

fn is_password(element: &ElementRef) -> bool {
    let is_drawn_field = element.ocr.is_some() && element.role == Role::TextBox;
    element.is(States::SECRET) || is_drawn_field && sounds_secret(&element.name)
}

fn is_paste(chord: Chord) -> bool {
    chord.is_command() && chord.key == Key::Char('v') || chord.key == Key::Insert
}

fn is_text(chord: Chord) -> bool {
    matches!(chord.key, Key::Char(_)) && !chord.is_command()
}

/// Whether a target means something only until the service stops.
pub(super) fn is_ref(target: &str) -> bool {
    matches!(target.parse(), Ok(Target::Ref(_) | Target::Window(_)))
}

/// The longest part of a title that is likely to stay and that no other window of its app has, else all of it.
pub(crate) fn lasting_title(windows: &WindowFinder, window: &Window, typed: &[String]) -> String {
    let pattern = lasting_pattern(&window.title, typed);
    let mut others = windows.of_app(&window.app).or_log("list the windows of an app").unwrap_or_default();
    others.retain(|other| other.id != window.id);
    let is_in_other = |part: &str| others.iter().any(|other| other.title.to_lowercase().contains(&part.to_lowercase()));
    let parts = pattern.split('*').map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
    let distinctive = parts.filter(|part| part.len() > 2 && window.title.contains(part) && !is_in_other(part));
    distinctive.max_by_key(|part| part.len()).unwrap_or(&window.title).to_owned()
}

impl<'a> Draft<'a> {
    /// The window that the step was in.
    pub fn window(&self) -> Option<&'a Window> {
        self.trace.element.as_ref().map(ElementRef::window)
    }

    /// What will name that window in a replay.
    pub fn lasting_title(&self) -> Option<String> {
        Some(lasting_title(self.windows, self.window()?, &self.trace.typed))
    }

    /// Whether this is a ref whose element the step has not met.
    pub fn is_unknown_ref(&self, target: &str) -> bool {
        is_ref(target) && self.trace.targets.iter().all(|traced| traced.given != target)
    }

    /// The points that an image has given, on the desktop.
    pub fn image_points(&self) -> &'a [Point] {
        &self.trace.points
    }

    /// Where a click has landed, if no selector would find its target or lead to that point.
    pub fn point_without_element(&self, offset: Option<[i32; 2]>) -> Option<Point> {
        let target = self.trace.element.as_ref()?;
        // A selector does not find what only `--source` has read from pixels.
        let is_hidden = target.ocr.is_some() && target.view.limits.pixels != Pixels::default();
        if !target.is_top() && !is_hidden {
            return None;
        }
        match (offset, target.bounds) {
            (Some([x, y]), Some(own)) => Some(Point { x: own.x.saturating_add(x), y: own.y.saturating_add(y) }),
            _ => target.visible_center(),
        }
    }

    /// Ties points to the innermost element of the tree that holds them all.
    pub fn anchor_in_element(&self, points: &[Point]) -> Option<Anchor> {
        let top = self.trace.element.as_ref()?.lineage().last()?;
        let holds = |inner: &ElementRef| {
            let has_point = |point: &Point| inner.shows(*point) && inner.bounds.is_some_and(|own| own.contains(*point));
            inner.ocr.is_none() && inner.role != Role::Text && inner.row().is_none() && points.iter().all(has_point)
        };
        let holders: Vec<ElementRef> = top.descendants().filter(holds).collect();
        holders.iter().rev().chain([&top]).find_map(|holder| self.anchor_in(holder, points))
    }

    pub fn anchor_in_window(&self, points: &[Point]) -> Option<Anchor> {
        self.anchor_in(&self.trace.element.as_ref()?.lineage().last()?, points)
    }

    fn anchor_in(&self, holder: &ElementRef, points: &[Point]) -> Option<Anchor> {
        if points.is_empty() {
            return None;
        }
        let corner = holder.bounds?;
        let selector = Namer { element: holder, suits: &|_| true, typed: &self.trace.typed }.by_name()?;
        let offsets = points.iter().map(|point| format!("{},{}", point.x - corner.x, point.y - corner.y));
        Some(Anchor { selector, offsets: offsets.collect() })
    }

    pub fn note_copied(&mut self, text: Option<String>) {
        self.passwords.copied = text;
    }

    /// The name of the secret that a replay types in place of this text, if it has gone into a password field.
    pub fn secret_for(&mut self, text: &str) -> Option<String> {
        let target = self.trace.element.as_ref()?;
        let field_in_cell =
            if target.role == Role::Cell { target.descendants().find(|inner| inner.role.is_field()) } else { None };
        let field = field_in_cell.as_ref().unwrap_or(target);
        if text.is_empty() || !is_password(field) && !self.has_hit_secret() {
            return None;
        }
        let stem = secret_name(&field.name);
        let is_free =
            |name: &String| self.passwords.named.iter().all(|known| known.name != *name || known.value == text);
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let name = std::iter::once(stem.clone()).chain(numbered).find(is_free)?;
        self.remarks.push(format!("Needs a secret: offhand secret set {name}"));
        self.passwords.named.push(Password { name: name.clone(), value: text.into() });
        Some(name)
    }

    /// The variable that stands for these keys, if they may spell a password. None is a key that is only held.
    pub fn variable_for_keys(&mut self, chords: &[Option<Chord>]) -> Option<String> {
        let target = self.trace.element.as_ref()?;
        let is_in_password = is_password(target) || self.has_hit_secret();
        // A window in the background may not tell where its focus is, and Tab moves it.
        let has_hit_element = self.reply["target"]["ref"].as_str().is_some_and(|own| own.starts_with('@'));
        let is_focus_known = has_hit_element && chords.iter().all(|chord| chord.is_some_and(is_text));
        let may_be_in_password = !is_focus_known && target.view.all().any(|other| is_password(&other));

        if chords.iter().flatten().copied().any(is_paste)
            && (is_in_password || may_be_in_password && target.is_top())
            && let Some(copied) = self.passwords.copied.clone()
        {
            self.passwords.named.push(Password { name: format!("pasted_{}", self.step_number), value: copied });
        }
        if !chords.iter().flatten().copied().any(is_text) || !is_in_password && !may_be_in_password {
            return None;
        }
        let name = format!("keys_{}", self.step_number);
        self.remarks.push(format!("These keys may be a password. Give them with --set {name}='a b c'."));
        Some(variable(&name))
    }

    fn has_hit_secret(&self) -> bool {
        self.reply["target"]["states"].as_array().is_some_and(|states| states.contains(&"secret".into()))
    }
}
