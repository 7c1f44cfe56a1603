//! One reading of a window with its dialogs and popups, distilled and laid flat in reading order.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

use offhand_core::{ChildAt, Limits, Node, NodeId, Point, Rect, Role, States, Traits, Window, WindowId, WindowKind};

use super::prepare::{distill_window, drop_known, mark_clipped, mark_required_rows};
use crate::policy::redact::Masker;

/// What a view makes of a back end's trees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TreeForm {
    /// What a person sees.
    Distilled,
    /// Every native node, as `snapshot --raw` shows them.
    Raw,
}

/// A reading. Dialogs and popups come before the window that they belong to.
pub(crate) struct View {
    /// The window that the others belong to.
    pub root: Window,
    /// Those of the family that were read, front first.
    pub windows: Vec<Window>,
    /// A modal dialog of the app, which may belong to another of its windows.
    pub modal: Option<Window>,
    pub limits: Limits,
    /// That of the pulse as the reading began. It may lack what the app has done since.
    pub mark: u64,
    items: Vec<Item>,
    by_id: HashMap<NodeId, usize>,
    /// Each native node's parent and index there, wrappers included.
    places: HashMap<NodeId, ChildAt>,
}

struct Item {
    /// Without its children, which follow it.
    node: Node,
    parent: Option<usize>,
    /// The first item that is not inside this one.
    end: usize,
    window: usize,
    /// The part of the desktop in which it can be seen.
    clip: Option<Rect>,
}

/// An element of a view.
#[derive(Clone)]
pub(crate) struct ElementRef {
    pub view: Arc<View>,
    index: usize,
}

impl View {
    /// Builds a view of native trees, given back to front.
    pub fn new(
        root: Window,
        trees: Vec<(Window, Node)>,
        modal: Option<Window>,
        limits: Limits,
        mark: u64,
        form: TreeForm,
        masker: &Masker,
    ) -> Arc<Self> {
        let mut places = HashMap::new();
        let mut prepared = Vec::new();
        for (window, mut tree) in trees {
            // An open menu is often in its window's tree and in its popup's too.
            drop_known(&mut tree, &places);
            places.extend(tree.walk().map(|node| (node.id.clone(), (node.parent.clone(), node.index))));
            mark_required_rows(&mut tree, &limits.required_rows);
            mark_clipped(&mut tree, None);
            if form == TreeForm::Distilled {
                tree = distill_window(&window, tree);
            }
            masker.mask_tree(&mut tree);
            tree.bounds = Some(window.bounds);
            prepared.push((window, tree));
        }

        let mut view =
            Self { root, windows: Vec::new(), modal, limits, mark, items: Vec::new(), by_id: HashMap::new(), places };
        view.add_windows(prepared, form);
        Arc::new(view)
    }

    fn add_windows(&mut self, trees: Vec<(Window, Node)>, form: TreeForm) {
        let popups_are_exposed = form == TreeForm::Raw || trees.iter().any(|(_, tree)| tree.walk().any(explains_popup));
        let may_fill_popup = |node: &&Node| {
            matches!(node.role, Role::Menu | Role::Group) && node.children.iter().any(|item| !item.has(Traits::FOLDED))
        };
        let panels: Vec<Rect> = trees
            .iter()
            .flat_map(|(_, tree)| tree.walk().skip(1))
            .filter(may_fill_popup)
            .filter_map(|it| it.bounds)
            .collect();
        for (window, mut tree) in trees.into_iter().rev() {
            let is_popup = window.kind == WindowKind::Popup;
            let clip = Some(window.bounds);
            self.windows.push(window);
            // A popup is a menu itself, so a nameless one that fills it adds nothing.
            if is_popup
                && form == TreeForm::Distilled
                && let [only] = &mut tree.children[..]
                && only.role == Role::Menu
                && only.name.is_empty()
            {
                tree.children = std::mem::take(&mut only.children);
            }
            let is_empty_popup = is_popup && tree.children.is_empty();
            let is_in_other_tree = clip.is_some_and(|popup| panels.iter().any(|panel| fills(*panel, popup)));
            if is_empty_popup && !popups_are_exposed && !is_in_other_tree {
                tree.blank = Some("the toolkit does not expose this popup; use `shot` and `key`".into());
            }
            if !is_empty_popup || tree.blank.is_some() {
                self.add(tree, None, clip);
            }
        }
    }

    fn add(&mut self, mut node: Node, parent: Option<usize>, mut clip: Option<Rect>) {
        let index = self.items.len();
        let mut children = std::mem::take(&mut node.children);
        // A web page's dialog comes first too.
        children.sort_by_key(|child| !(child.role == Role::Dialog && child.is(States::MODAL)));
        if node.role.is_menu_item() || node.role == Role::Option {
            clip = node.bounds;
        }
        if let Some(own) = node.clip {
            clip = clip.map(|clip| clip.intersect(own).unwrap_or_default());
        }
        if node.bounds.zip(clip).is_some_and(|(own, clip)| !own.is_empty() && own.intersect(clip).is_none()) {
            node.states |= States::OFFSCREEN;
        }
        let clips_children = node.has(Traits::SCROLLS) || node.role == Role::Table && !node.has(Traits::WEB);
        let visible_part = node.bounds.zip(clip).and_then(|(own, clip)| own.intersect(clip));
        let inside = if clips_children { visible_part.or(clip) } else { clip };
        self.by_id.insert(node.id.clone(), index);
        self.items.push(Item { node, parent, end: 0, window: self.windows.len() - 1, clip });
        for child in children {
            self.add(child, Some(index), inside);
        }
        self.items[index].end = self.items.len();
    }

    /// A view of windows that have not been read.
    pub fn of_windows(root: &Window, windows: &[Window]) -> Arc<Self> {
        let with_empty_tree = |window: &Window| {
            (window.clone(), Node { id: NodeId(format!("{:?}", window.id).into()), ..Node::default() })
        };
        Self::of(root.clone(), windows.iter().map(with_empty_tree).collect())
    }

    pub fn of(root: Window, trees: Vec<(Window, Node)>) -> Arc<Self> {
        Self::new(root, trees, None, Limits::default(), 0, TreeForm::Distilled, &Masker::default())
    }

    /// What is left to see of a window that has closed.
    pub fn closed(&self) -> Arc<Self> {
        let limits = self.limits.clone();
        Self::new(self.root.clone(), Vec::new(), None, limits, self.mark, TreeForm::Distilled, &Masker::default())
    }

    /// Every element, folded ones too.
    pub fn everything(self: &Arc<Self>) -> impl Iterator<Item = ElementRef> + use<> {
        let view = self.clone();
        (0..self.items.len()).map(move |index| ElementRef { view: view.clone(), index })
    }

    /// Every element that is not folded away.
    pub fn all(self: &Arc<Self>) -> impl Iterator<Item = ElementRef> + use<> {
        self.everything().filter(|element| !element.has(Traits::FOLDED))
    }

    /// The windows, as elements.
    pub fn tops(self: &Arc<Self>) -> impl Iterator<Item = ElementRef> + use<> {
        self.everything().filter(ElementRef::is_top)
    }

    pub fn get(self: &Arc<Self>, id: &NodeId) -> Option<ElementRef> {
        Some(ElementRef { view: self.clone(), index: *self.by_id.get(id)? })
    }

    pub fn top_of(self: &Arc<Self>, window: WindowId) -> Option<ElementRef> {
        self.tops().find(|top| top.window().id == window)
    }

    /// The window that gets keys: the front one that is no popup.
    pub fn front(self: &Arc<Self>) -> Option<ElementRef> {
        let mut windows = self.tops().filter(|top| top.window().kind != WindowKind::Popup);
        windows.find(|top| top.blocker().is_none()).or_else(|| self.top_of(self.root.id))
    }

    /// Whether rows or children were left out.
    pub fn is_cut(&self) -> bool {
        self.items.iter().any(|item| item.node.unread > 0 && !item.node.has(Traits::FOLDED))
    }

    /// A dialog inside a page, which makes the rest of the page inert.
    pub fn page_modal(self: &Arc<Self>) -> Option<ElementRef> {
        self.all().find(|element| element.is_modal_dialog() && !element.is_top())
    }
}

/// Whether a panel is where a popup is, but for a shadow.
fn fills(panel: Rect, popup: Rect) -> bool {
    const MAX_SHADOW: i32 = 40;
    let has_inside = |outer: Rect, inner: Rect| outer.grown(MAX_SHADOW).intersect(inner) == Some(inner);
    has_inside(popup, panel) && has_inside(panel, popup)
}

/// Whether a node shows that the content of an open popup is in its window's tree.
fn explains_popup(node: &Node) -> bool {
    let is_open = node.is(States::EXPANDED) && (node.has(Traits::POPUP) || node.role == Role::ComboBox);
    let is_shown_without_bounds =
        node.role.is_control() && node.bounds.is_none() && !node.has(Traits::FOLDED) && !node.is(States::OFFSCREEN);
    is_open || is_shown_without_bounds
}

impl Deref for ElementRef {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.item().node
    }
}

impl PartialEq for ElementRef {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl ElementRef {
    fn item(&self) -> &Item {
        &self.view.items[self.index]
    }

    fn with_index(&self, index: usize) -> Self {
        Self { view: self.view.clone(), index }
    }

    /// The window, dialog or popup that it is in.
    pub fn window(&self) -> &Window {
        &self.view.windows[self.item().window]
    }

    /// Its place in the view's reading order.
    pub fn position(&self) -> usize {
        self.index
    }

    /// Whether it is a window itself.
    pub fn is_top(&self) -> bool {
        self.item().parent.is_none()
    }

    /// The element that it is in. The native parent, which may have been distilled away, is `parent`.
    pub fn container(&self) -> Option<Self> {
        self.item().parent.map(|index| self.with_index(index))
    }

    /// Those that it is in, innermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.container(), Self::container)
    }

    /// Itself, then its ancestors.
    pub fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::once(self.clone()).chain(self.ancestors())
    }

    pub fn descendants(&self) -> impl Iterator<Item = Self> + use<> {
        let own = self.clone();
        (self.index + 1..self.item().end).map(move |index| own.with_index(index))
    }

    /// The elements directly in it. The node's own `children` is empty in a view.
    pub fn parts(&self) -> impl Iterator<Item = Self> + use<> {
        let container = self.clone();
        let mut next = self.index + 1;
        std::iter::from_fn(move || {
            if next >= container.item().end {
                return None;
            }
            let part = container.with_index(next);
            next = part.item().end;
            Some(part)
        })
    }

    /// The node with all that is in it.
    pub fn subtree(&self) -> Node {
        Node { children: self.parts().map(|part| part.subtree()).collect(), ..Node::clone(self) }
    }

    pub fn is_inside(&self, other: &Self) -> bool {
        self.ancestors().any(|above| above == *other)
    }

    /// Whether it stands for a window's content, which the app does not tell now and which was not read from pixels.
    pub fn is_withheld(&self) -> bool {
        self.blank.is_some() && (self.is_top() || self.bounds.is_none())
    }

    pub fn is_sheet_cell(&self) -> bool {
        self.role == Role::Cell && self.ancestors().take(2).any(|above| above.has(Traits::SHEET))
    }

    /// The row or item that it is or is in.
    pub fn row(&self) -> Option<Self> {
        self.lineage().find(|element| element.role.is_item())
    }

    /// The natives above it, innermost first, each with its index in the next.
    pub fn native_path(&self) -> impl Iterator<Item = &ChildAt> {
        let places = &self.view.places;
        std::iter::successors(places.get(&self.id), |(parent, _)| places.get(parent)).take(Limits::DEPTH + 2)
    }

    /// What a reading has to include so that this element is in it.
    pub fn required_rows(&self) -> Vec<ChildAt> {
        const ALWAYS_READ: usize = 10;
        // The empty cells of a spreadsheet are left out wherever they are.
        let levels_in_sheet =
            self.ancestors().take(2).position(|above| above.has(Traits::SHEET)).map_or(0, |level| level + 1);
        self.native_path()
            .enumerate()
            .filter(|(level, (_, index))| *index >= ALWAYS_READ || *level < levels_in_sheet)
            .map(|(_, child)| child.clone())
            .collect()
    }

    /// Its part that is in view.
    pub fn visible_area(&self) -> Option<Rect> {
        if self.is(States::OFFSCREEN) {
            return None;
        }
        self.bounds?.intersect(self.item().clip?)
    }

    /// The middle of that.
    pub fn visible_center(&self) -> Option<Point> {
        self.visible_area().map(Rect::center)
    }

    /// Whether this point of it is in view.
    pub fn shows(&self, point: Point) -> bool {
        self.item().clip.is_some_and(|clip| clip.contains(point))
    }

    /// The window that a click at this point of the element goes to.
    pub fn window_at(&self, point: Point) -> &Window {
        let may_be_in_popup = self.role.is_menu_item() || matches!(self.role, Role::Option | Role::Menu);
        if !may_be_in_popup {
            return self.window();
        }
        let popup =
            self.view.windows.iter().find(|window| window.kind == WindowKind::Popup && window.bounds.contains(point));
        popup.unwrap_or(self.window())
    }

    /// Whether it is in a modal dialog or an open menu, where a person's click would go.
    pub fn is_in_front(&self) -> bool {
        let opened = |element: Self| {
            element.is(States::MODAL)
                || element.is(States::EXPANDED) && matches!(element.role, Role::Menu | Role::ComboBox)
        };
        self.blocker().is_none() && (self.window().kind == WindowKind::Popup || self.ancestors().any(opened))
    }

    /// The modal dialog that keeps a person from this element.
    pub fn blocker(&self) -> Option<Blocker> {
        if let Some(modal) = &self.view.modal
            && !self.belongs_to(modal.id)
        {
            return Some(Blocker::Window(modal.clone()));
        }
        let dialog = match self.ancestors().find(|above| above.role == Role::Document && above.has(Traits::WEB)) {
            Some(page) => self.blocker_in_page(&page),
            None => self.blocker_in_window(),
        };
        dialog.map(Blocker::Element)
    }

    /// Whether it is in this window, or in one that this owns. Apps can make owners go in a circle.
    fn belongs_to(&self, window: WindowId) -> bool {
        let owner = |id: &WindowId| self.view.windows.iter().find(|window| window.id == *id)?.owner;
        let mut seen = HashSet::new();
        std::iter::successors(Some(self.window().id), owner).take_while(|id| seen.insert(*id)).any(|id| id == window)
    }

    fn is_modal_dialog(&self) -> bool {
        self.role == Role::Dialog && self.is(States::MODAL)
    }

    /// A dialog that is drawn inside the window. Of several, the last lies on top.
    fn blocker_in_window(&self) -> Option<Self> {
        if !self.has(Traits::CLICK_FOCUS) {
            return None;
        }
        let top = self.ancestors().last()?;
        let dialog = top.parts().take_while(Self::is_modal_dialog).last()?;
        if self.lineage().any(|above| above == dialog) { None } else { Some(dialog) }
    }

    fn blocker_in_page(&self, page: &Self) -> Option<Self> {
        if self.lineage().any(|above| above.is_modal_dialog()) {
            return None;
        }
        // The browser's own alert lies beside the page.
        let beside = page.lineage().last()?.parts();
        page.descendants().chain(beside).find(Self::is_modal_dialog)
    }
}

/// A modal dialog.
pub(crate) enum Blocker {
    Window(Window),
    Element(ElementRef),
}
