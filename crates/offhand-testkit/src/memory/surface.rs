//! One window with its tree. Bounds count from the window's corner.

use std::collections::HashMap;
use std::ops::Range;

use offhand_core::{Node, NodeId, Point, Rect, Role, States, Traits, Window, WindowId, WindowKind};

use super::widgets::{Widget, unique_number};

/// The height of a control, and of a row.
pub(super) const LINE: i32 = 20;
const CONTROL_WIDTH: i32 = 300;
const MARGIN: i32 = 10;
const ROWS_IN_VIEW: usize = 10;
/// A [`Traits::PARTIAL`] table has objects for this many rows on either side of its first in view.
const ROWS_NEARBY: usize = 100;

pub(super) struct Surface {
    pub window: Window,
    pub root: Node,
    /// A tree from a snapshot keeps the places that its app gave it.
    is_captured: bool,
    /// For each table that has been scrolled, its first row in view.
    first_rows: HashMap<NodeId, usize>,
}

impl Surface {
    pub fn built(Widget(root): Widget) -> Self {
        let mut surface = Self { is_captured: false, ..Self::captured(root) };
        if surface.root.role == Role::Dialog {
            surface.window.kind = WindowKind::Dialog;
            surface.window.bounds = Rect::new(200, 200, 400, 200);
        }
        surface.window.modal = surface.root.is(States::MODAL);
        surface.lay_out();
        surface
    }

    pub fn captured(root: Node) -> Self {
        let window = Window {
            id: WindowId(unique_number()),
            kind: WindowKind::Normal,
            owner: None,
            title: root.name.clone(),
            app: String::new(),
            pid: 0,
            bounds: Rect::new(100, 100, 640, 760),
            modal: false,
            minimized: false,
            active: false,
            maximized: false,
            pinned: false,
            panel: false,
            package: None,
        };
        Self { window, root, is_captured: true, first_rows: HashMap::new() }
    }

    pub fn get(&self, id: &NodeId) -> Option<&Node> {
        self.root.walk().find(|node| node.id == *id)
    }

    pub fn get_mut(&mut self, id: &NodeId) -> Option<&mut Node> {
        find_mut(&mut self.root, id)
    }

    pub fn focused(&self) -> Option<&Node> {
        self.root.walk().find(|node| node.is(States::FOCUSED))
    }

    /// The node that is drawn at a point of the desktop.
    pub fn node_at(&self, point: Point) -> Option<&Node> {
        let point = Point { x: point.x - self.window.bounds.x, y: point.y - self.window.bounds.y };
        let is_hit = |node: &&Node| !node.is(States::OFFSCREEN) && node.bounds.is_some_and(|own| own.contains(point));
        let pops_up = |node: &&Node| node.role == Role::Option || node.role.is_menu_item();
        let hits: Vec<&Node> = self.root.walk().filter(is_hit).collect();
        hits.iter().copied().rfind(pops_up).or(hits.last().copied())
    }

    pub fn first_row(&self, table: &Node) -> usize {
        self.first_rows.get(&table.id).map_or(0, |first| last_first_row(table).min(*first))
    }

    pub fn scroll_to(&mut self, table: &NodeId, first_row: usize) {
        self.first_rows.insert(table.clone(), first_row);
    }

    /// The children for which the toolkit has objects now.
    pub fn exposed(&self, node: &Node) -> Range<usize> {
        if self.is_captured || !node.has(Traits::PARTIAL) {
            return 0..node.children.len();
        }
        let first = self.first_row(node);
        first.saturating_sub(ROWS_NEARBY)..node.children.len().min(first + ROWS_NEARBY)
    }

    /// Stacks the controls from the top down.
    pub fn lay_out(&mut self) {
        if self.is_captured {
            return;
        }
        let mut root = std::mem::take(&mut self.root);
        self.place(&mut root, Point { x: MARGIN, y: MARGIN });
        root.bounds = Some(Rect { x: 0, y: 0, ..self.window.bounds });
        self.root = root;
    }

    /// Gives the height that the node takes.
    fn place(&self, node: &mut Node, corner: Point) -> i32 {
        link_children(node);
        if node.has(Traits::FOLDED) {
            hide(node);
            return 0;
        }
        if node.grid.is_some() {
            return self.place_table(node, corner);
        }
        let is_leaf = node.role.is_control() || node.children.is_empty();
        // What a control opens lies beside it.
        let left = if is_leaf { corner.x + CONTROL_WIDTH } else { corner.x };
        let mut height = 0;
        for child in &mut node.children {
            height += self.place(child, Point { x: left, y: corner.y + height });
        }
        if is_leaf {
            height = LINE;
        }
        node.bounds = Some(Rect::new(corner.x, corner.y, CONTROL_WIDTH, height));
        height
    }

    fn place_table(&self, table: &mut Node, corner: Point) -> i32 {
        let first = self.first_row(table);
        let height = LINE * ROWS_IN_VIEW as i32;
        table.bounds = Some(Rect::new(corner.x, corner.y, CONTROL_WIDTH, height));
        for row in &mut table.children {
            link_children(row);
            let top = corner.y + LINE * (row.index as i32 - first as i32);
            let is_offscreen = !(first..first + ROWS_IN_VIEW).contains(&row.index);
            let width = CONTROL_WIDTH / row.children.len().max(1) as i32;
            row.bounds = Some(Rect::new(corner.x, top, CONTROL_WIDTH, LINE));
            row.states.set(States::OFFSCREEN, is_offscreen);
            for cell in &mut row.children {
                cell.bounds = Some(Rect::new(corner.x + width * cell.index as i32, top, width, LINE));
                cell.states.set(States::OFFSCREEN, is_offscreen);
            }
        }
        height
    }
}

/// The first row in view when a table is scrolled to its end.
pub(super) fn last_first_row(table: &Node) -> usize {
    table.children.len().saturating_sub(ROWS_IN_VIEW)
}

fn find_mut<'a>(node: &'a mut Node, id: &NodeId) -> Option<&'a mut Node> {
    if node.id == *id {
        return Some(node);
    }
    node.children.iter_mut().find_map(|child| find_mut(child, id))
}

fn link_children(node: &mut Node) {
    for (index, child) in node.children.iter_mut().enumerate() {
        child.index = index;
        child.parent = node.id.clone();
    }
}

fn hide(node: &mut Node) {
    link_children(node);
    node.bounds = None;
    node.children.iter_mut().for_each(hide);
}
