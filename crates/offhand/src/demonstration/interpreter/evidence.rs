//! What the readings around an act tell of it.

use offhand_core::{Point, Role, Traits, WindowId};

use crate::controls::menus::{is_entry, top_entries};
use crate::demonstration::reading::Reading;
use crate::demonstration::timeline::{Episode, Since};
use crate::tree::hit::elements_at;
use crate::tree::view::ElementRef;

pub(super) const TOO_FAST: &str = "it came before the app could be read";

/// The one element at a point, or else why there is none.
pub(super) fn element_at(reading: &Reading, window: WindowId, point: Point) -> Result<ElementRef, &'static str> {
    let view = reading.view_of(window).ok_or(TOO_FAST)?;
    match &elements_at(view, window, point)[..] {
        [only] => Ok(only.clone()),
        [] => Err("the app tells of nothing at that point"),
        _ => Err("several controls lie at that point"),
    }
}

/// What the pointer was on. A reading that may be too old counts only if the next one agrees.
pub(super) fn target_of(episode: &Episode, point: Point) -> Result<ElementRef, &'static str> {
    let target = element_at(&episode.before, episode.window, point)?;
    // Typing may filter a list.
    let allowed = if target.row().is_some() { Since::Nothing } else { Since::Typing };
    let is_confirmed =
        || element_at(&episode.later, episode.window, point).is_ok_and(|now| now == target && now.name == target.name);
    let is_current = episode.since <= allowed && !episode.has_drifted;
    if is_current || is_confirmed() { Ok(target) } else { Err(TOO_FAST) }
}

/// What had the focus as the act began, if that is known.
pub(super) fn focus_before(episode: &Episode) -> Option<ElementRef> {
    episode.before.focus_in(episode.window).filter(|_| episode.since <= Since::Typing)
}

/// Whether the app is known to have done nothing.
pub(super) fn had_no_effect(episode: &Episode) -> bool {
    episode.settled().is_some_and(|after| !after.shows_effect(&episode.before, None))
}

/// The entries from a menu bar or a menu button down to an item, if `menu` would find it by their names.
pub(super) fn path_to(item: &ElementRef) -> Option<Vec<ElementRef>> {
    let is_step = |above: &ElementRef| is_entry(above) || above.role == Role::Button && above.has(Traits::POPUP);
    let mut path: Vec<ElementRef> = item.lineage().filter(is_step).collect();
    path.reverse();
    let is_reached = top_entries(&item.view).contains(path.first()?);
    (is_reached && path.iter().all(|entry| !entry.name.is_empty())).then_some(path)
}
