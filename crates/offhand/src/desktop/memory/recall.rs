//! What past use has taught about an app: the targets that worked, and names for elements that have none.
//!
//! None of it is trusted. Each use looks for the element in the window as it is now.

use std::collections::HashMap;
use std::sync::Arc;

use offhand_core::{Error, Frame, LogError, Result, Role, Traits, WindowId, quote};

use super::likeness::Likeness;
use super::store::{Marks, Memory, Named};
use crate::desktop::call::Call;
use crate::desktop::camera::Camera;
use crate::desktop::presenter::Presenter;
use crate::desktop::trails::Trails;
use crate::policy::apps::AppNames;
use crate::text::names;
use crate::tree::selector::{RememberedName, Target, step_for};
use crate::tree::view::{ElementRef, View};

/// The most targets and the most names of one app. The oldest targets make room.
const MAX_ENTRIES: usize = 200;

fn marks(element: &ElementRef) -> Marks {
    let is_landmark =
        |above: &ElementRef| !above.name.is_empty() && !matches!(above.role, Role::Window | Role::Document);
    Marks {
        role: element.role.name().into(),
        name: if element.value.as_ref() == Some(&element.name) { String::new() } else { element.name.clone() },
        id: element.automation_id.clone(),
        description: element.description.clone(),
        within: element.ancestors().filter(is_landmark).map(|above| above.name.clone()).collect(),
    }
}

/// The element that a remembered target is now, if there is exactly one.
pub(crate) fn find_remembered(target: &str, view: &Arc<View>) -> Option<ElementRef> {
    let Ok(Target::Selector(selector)) = target.parse() else { return None };
    let mut matches = selector.matches(view, &|_| true);
    if matches.len() == 1 { matches.pop() } else { None }
}

/// Rows, items and tabs are named after data, which may have been typed long ago.
fn is_data(element: &ElementRef) -> bool {
    element.lineage().any(|above| above.role.is_item() || above.role.is_cell())
}

/// The selectors of labels alone that may mean a control.
fn by_labels(element: &ElementRef) -> Vec<String> {
    let is_label = |element: &ElementRef| {
        !element.name.is_empty()
            && element.name.len() <= 80
            && element.masked == 0
            && element.value.as_ref() != Some(&element.name)
    };
    if !is_label(element) || is_data(element) || !(element.role.is_control() || element.role.is_collection()) {
        return Vec::new();
    }
    let own = step_for(element);
    let groups = element.ancestors().filter(|above| above.role == Role::Group && is_label(above));
    let inside: Vec<String> = groups.map(|group| format!("{} > {own}", step_for(&group))).collect();
    [vec![own], inside].concat()
}

/// Whether a selector means this element and no other.
fn is_only_match(selector: &str, element: &ElementRef) -> bool {
    find_remembered(selector, &element.view).as_ref() == Some(element)
}

impl Memory {
    /// The targets that it knows by their digests and that a reading has, with their selectors.
    pub fn recognised(&self, view: &Arc<View>) -> Vec<(String, ElementRef)> {
        if self.digests.is_empty() {
            return Vec::new();
        }
        let mut found = Vec::new();
        for element in view.all() {
            let is_known =
                |selector: &String| self.digests.contains(&self.digest(selector)) && is_only_match(selector, &element);
            if let Some(selector) = by_labels(&element).into_iter().find(is_known) {
                found.push((selector, element));
            }
        }
        found
    }
}

/// The pictures of the windows of one reading, each taken when it is first needed.
struct Frames<'a> {
    call: &'a Call<'a>,
    camera: &'a Camera<'a>,
    /// None where no picture could be taken.
    by_window: HashMap<WindowId, Option<Frame>>,
}

impl Frames<'_> {
    /// The picture of an element's window, if the element shows in it.
    fn of(&mut self, element: &ElementRef) -> Option<&Frame> {
        let window = element.window().id;
        if !self.by_window.contains_key(&window) {
            let frame = self.capture(element);
            self.by_window.insert(window, frame);
        }
        element.visible_area()?;
        self.by_window.get(&window)?.as_ref()
    }

    fn capture(&self, element: &ElementRef) -> Option<Frame> {
        if !self.call.platform().captures_quietly() {
            return None;
        }
        let hidden = self.camera.hidden_areas(&element.view.root).or_log("find what a picture must hide")?;
        self.camera.capture(element.window(), &hidden).or_log("take a picture to compare icons")
    }

    /// The elements that have all that is known of a named one, but for its place.
    fn alike(&mut self, memory: &Memory, named: &Named, view: &Arc<View>) -> Vec<ElementRef> {
        let has_marks = |element: &ElementRef| match &named.digest {
            Some(digest) => memory.digest_of(&marks(element)) == *digest,
            None => marks(element) == named.marks,
        };
        let mut found: Vec<ElementRef> =
            view.all().filter(|element| element.role.name() == named.marks.role && has_marks(element)).collect();
        if let Some(likeness) = &named.likeness {
            found.retain(|element| {
                self.of(element).zip(element.bounds).is_some_and(|(frame, bounds)| likeness.fits(frame, bounds))
            });
        }
        found
    }
}

/// Reads and adds to what is remembered of apps.
pub(crate) struct Recall<'a> {
    pub call: &'a Call<'a>,
    pub presenter: &'a Presenter<'a>,
    pub trails: &'a Trails<'a>,
    pub camera: &'a Camera<'a>,
}

impl<'a> Recall<'a> {
    fn frames(&self) -> Frames<'a> {
        Frames { call: self.call, camera: self.camera, by_window: HashMap::new() }
    }

    fn was_typed(&self, text: &str) -> bool {
        self.call.desktop.typed.lock().is_in(text)
    }

    pub fn of_app(&self, app: &str) -> Result<Memory> {
        Memory::of(&self.call.desktop.home, app)
    }

    /// The apps that have a memory and that this client may know of.
    pub fn remembered_apps(&self) -> Vec<String> {
        Memory::apps(&self.call.desktop.home).into_iter().filter(|app| self.call.may_see(AppNames::only(app))).collect()
    }

    /// Names steer other clients' actions, so one that may only look changes none.
    fn check_may_teach(&self) -> Result<()> {
        if self.call.is_confined { self.call.check_may_act() } else { Ok(()) }
    }

    pub fn forget(&self, app: &str) -> Result<()> {
        self.check_may_teach()?;
        Memory::forget(&self.call.desktop.home, app)
    }

    /// Keeps this text out of the memory.
    pub fn note_typed(&self, text: &str) {
        self.trails.note_text(text);
        self.call.desktop.typed.lock().add(text);
    }

    /// Keeps the target of an action that was verified. An action does not fail for want of that.
    pub fn learn(&self, target: &ElementRef) {
        let Some(selector) = by_labels(target).into_iter().find(|selector| is_only_match(selector, target)) else {
            return;
        };
        if target.lineage().any(|above| !above.is_top() && self.was_typed(&above.name)) {
            return;
        }
        let app = &target.view.root.app;
        let Some(memory) = self.of_app(app).or_log("read the app's memory") else { return };
        if memory.targets.contains(&selector) || memory.digests.contains(&memory.digest(&selector)) {
            return;
        }
        let add = |memory: &mut Memory| {
            memory.digests.push(memory.digest(&selector));
            memory.digests.drain(..memory.digests.len().saturating_sub(MAX_ENTRIES));
            Ok(())
        };
        Memory::change(&self.call.desktop.home, app, add).or_log("remember a target");
    }

    /// Gives an element a name, and tells by what it will be known again.
    pub fn name_element(&self, element: &ElementRef, name: &str) -> Result<&'static str> {
        self.check_may_teach()?;
        let marks = marks(element);
        if self.is_known_by_data(element, &marks) {
            let title = self.presenter.element(element).title();
            let message = format!("{title} is known by its row, or by text that was typed or is masked");
            return Err(Error::unsupported(message, "name it by a selector each time"));
        }
        let named = self.describe(element, name, marks);
        let known_by = if named.place.is_some() {
            "position"
        } else if named.likeness.is_some() {
            "picture"
        } else {
            "labels"
        };

        Memory::change(&self.call.desktop.home, &element.view.root.app, |memory| {
            memory.names.retain(|known| !names::same(&known.name, name));
            let named = memory.digested(named);
            memory.names.push(named);
            if memory.names.len() > MAX_ENTRIES {
                let message = format!("{} has {MAX_ENTRIES} names already", quote(&memory.app));
                return Err(Error::invalid(message, "run `notes --forget`"));
            }
            Ok(())
        })?;
        Ok(known_by)
    }

    /// Whether remembering an element would store something of the user's.
    fn is_known_by_data(&self, element: &ElementRef, marks: &Marks) -> bool {
        let mut texts = [&marks.name, &marks.description].into_iter().chain(&marks.within);
        is_data(element)
            || element.lineage().any(|above| above.masked != 0 && !above.is_top())
            || texts.any(|text| !text.is_empty() && self.was_typed(text))
    }

    /// All that it takes to know an element again: its marks, and if need be its picture and its place.
    fn describe(&self, element: &ElementRef, name: &str, marks: Marks) -> Named {
        let has_no_label = marks.name.is_empty() && marks.description.is_empty() && marks.id.is_empty();
        // A field looks like what is in it, and a toggle like its state.
        let is_icon = has_no_label
            && matches!(element.role, Role::Button | Role::Image | Role::Link | Role::MenuItem)
            && !element.has(Traits::TOGGLE);
        let mut named = Named { name: name.into(), marks, ..Named::default() };
        let mut frames = self.frames();
        if is_icon && let Some(bounds) = element.bounds {
            named.likeness = frames.of(element).and_then(|frame| Likeness::of(frame, bounds));
        }

        let alike = frames.alike(&Memory::default(), &named, &element.view);
        if alike.len() > 1 || has_no_label && named.likeness.is_none() {
            let index = alike.iter().position(|other| other == element).unwrap_or(0);
            named.place = Some((index + 1, alike.len()));
        }
        named
    }

    /// The remembered names that are `wanted`, each with the elements that it fits now.
    pub fn named(&self, view: &Arc<View>, wanted: impl Fn(&str) -> bool) -> Vec<RememberedName> {
        let memory = self.of_app(&view.root.app).or_log("read the app's memory").unwrap_or_default();
        let mut frames = self.frames();
        let mut remembered = Vec::new();
        for named in memory.names.iter().filter(|named| wanted(&named.name)) {
            let alike = frames.alike(&memory, named, view);
            let fitting = match named.place {
                None => alike,
                Some((nth, count)) if alike.len() == count && (1..=count).contains(&nth) => {
                    vec![alike[nth - 1].clone()]
                }
                // With more or fewer of its kind, its place says nothing.
                Some(_) => Vec::new(),
            };
            remembered.push((named.name.clone(), fitting));
        }
        remembered
    }
}
