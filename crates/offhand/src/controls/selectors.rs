//! Selectors that mean one element, whichever command they are given to.

use std::sync::Arc;

use offhand_core::{Pixels, Role, Traits};

use super::lists::offers_choices;
use super::states::is_switch;
use super::typing::takes_typing;
use crate::context::Context;
use crate::tree::namer::{Among, Namer};
use crate::tree::selector::{Selector, Target};
use crate::tree::view::{ElementRef, View};

/// What commands prefer among the matches of a selector, which changes what a count in it means.
const PREFERENCES: [fn(&ElementRef) -> bool; 7] = [
    takes_typing,
    offers_choices,
    is_switch,
    |element| element.role.is_control(),
    |element| element.row().is_some(),
    |element| element.has(Traits::TEXT),
    |element| element.has(Traits::FOCUSABLE),
];

pub(crate) struct Selectors<'a> {
    cx: &'a Context<'a>,
    /// The same window without its far rows. A command looks there first.
    first_view: &'a Arc<View>,
    /// Whether some rows could not be read, among which an element may have a twin.
    lacks_rows: bool,
}

impl<'a> Selectors<'a> {
    /// For the elements of `view`, which has as many rows as could be read.
    pub fn new(cx: &'a Context<'a>, view: &Arc<View>, first_view: &'a Arc<View>) -> Self {
        let is_cut = |list: ElementRef| list.has(Traits::PARTIAL) || list.unread > 0 && !list.has(Traits::SHEET);
        Self { cx, first_view, lacks_rows: view.all().filter(|list| list.role != Role::ComboBox).any(is_cut) }
    }

    /// The shortest one by names, else one that counts. None where neither is sure.
    pub fn of(&self, element: &ElementRef) -> Option<String> {
        // A selector does not find what only `--source` has read from pixels.
        if element.ocr.is_some() && element.view.limits.pixels != Pixels::default() {
            return None;
        }
        let namer = Namer { element, suits: &|_| true, typed: &[] };
        let by_name = namer.by_name().filter(|text| self.means_only(text, element));
        by_name.or_else(|| Some(namer.by_place(Among::Namesakes)).filter(|text| self.means_only(text, element)))
    }

    fn means_only(&self, text: &str, element: &ElementRef) -> bool {
        let Ok(Target::Selector(selector)) = text.parse() else { return false };
        if selector.counts() && self.lacks_rows && element.row().is_some() {
            return false;
        }
        let fits = |suits: &dyn Fn(&ElementRef) -> bool| self.fits(&selector, element, suits);
        fits(&|_| true) && (!selector.counts() || PREFERENCES.iter().all(|suits| fits(suits)))
    }

    fn fits(&self, selector: &Selector, element: &ElementRef, suits: &dyn Fn(&ElementRef) -> bool) -> bool {
        let matches = |view| self.cx.resolver.matches(selector, view, suits);
        let is_deep = !Arc::ptr_eq(&element.view, self.first_view);
        matches(&element.view) == [element.clone()]
            && (!is_deep || matches(self.first_view).iter().all(|found| found == element))
    }
}
