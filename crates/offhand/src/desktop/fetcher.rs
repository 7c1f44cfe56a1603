//! From a back end's trees to a view.

use std::sync::Arc;

use offhand_core::{Code, Deadline, Limits, Node, Recall, Result, Traits, Window, WindowId, WindowKind};

use super::call::Call;
use super::ocr::Ocr;
use super::privacy::Privacy;
use super::trails::Trails;
use super::windows::{WindowFinder, closed, family};
use crate::tree::view::{TreeForm, View};

/// Makes a view of a window, whoever's turn it is.
pub(crate) struct Fetcher<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
    pub windows: &'a WindowFinder<'a>,
    pub trails: &'a Trails<'a>,
    pub ocr: &'a Ocr<'a>,
}

impl Fetcher<'_> {
    pub fn fetch(&self, root: &Window, limits: Limits, form: TreeForm, deadline: Deadline) -> Result<Arc<View>> {
        let mark = self.call.platform().pulse().mark();
        let all = self.windows.visible()?;
        let family = family(&all, root.id);
        let root = family.first().cloned().ok_or_else(|| closed(root))?;
        self.windows.note_owners(&family);
        let trees = self.fetch_trees(family, &limits, deadline)?;

        let can_block = |other: &Window| other.pid == root.pid || trees.iter().any(|(window, _)| window.id == other.id);
        let modal =
            all.iter().rfind(|other| other.modal && other.kind != WindowKind::Popup && can_block(other)).cloned();
        // Whoever reads again within this view's limits decides that anew.
        let limits = Limits { recall: Recall::Never, ..limits };
        let view = View::new(root, trees, modal, limits, mark, form, &self.privacy.masker());
        if form == TreeForm::Distilled {
            self.keep_if_uncovered_page(&view);
            self.trails.note_reading(&view);
        }
        Ok(view)
    }

    /// The tree of each window of a family. Any but the first may close meanwhile.
    fn fetch_trees(&self, family: Vec<Window>, limits: &Limits, deadline: Deadline) -> Result<Vec<(Window, Node)>> {
        let mut trees: Vec<(Window, Node)> = Vec::new();
        let blocked: Vec<WindowId> =
            family.iter().filter(|window| window.modal).filter_map(|dialog| dialog.owner).collect();
        let in_action = Limits { recall: Recall::InAction, ..limits.clone() };
        for window in family {
            // No action can find its target behind a modal dialog.
            let is_bystander = limits.recall == Recall::ActionBegins && blocked.contains(&window.id);
            let limits = if is_bystander { &in_action } else { limits };
            let root_is_from_pixels = trees.first().is_some_and(|(_, tree)| tree.has(Traits::FROM_PIXELS));
            // Reading its pixels may have used up the time.
            let deadline = if root_is_from_pixels { self.call.next_deadline() } else { deadline };
            match self.ocr.fetch(&window, limits, root_is_from_pixels, deadline) {
                Ok(tree) => trees.push((window, tree)),
                Err(error) if error.code == Code::WindowNotFound && !trees.is_empty() => {
                    tracing::debug!("a dialog or popup has closed while it was read");
                }
                Err(error) => return Err(error),
            }
        }
        Ok(trees)
    }

    /// Keeps a page for when a modal dialog takes it out of the tree.
    fn keep_if_uncovered_page(&self, view: &Arc<View>) {
        let has_default_size = view.limits.rows == Limits::default().rows;
        if has_default_size && view.page_modal().is_none() && view.all().any(|element| element.has(Traits::WEB)) {
            self.call.desktop.uncovered.lock().insert(view.root.id, view.clone());
        }
    }
}
