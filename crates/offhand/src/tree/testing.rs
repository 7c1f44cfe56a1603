//! Views for unit tests.

use std::sync::Arc;

use offhand_core::{Node, Rect, Role, Window, WindowId, WindowKind};

use super::distill::tests::node;
use super::view::View;

pub(crate) fn view_of(children: Vec<Node>) -> Arc<View> {
    let window = Window {
        id: WindowId(1),
        kind: WindowKind::Normal,
        owner: None,
        title: "Test".into(),
        app: "test".into(),
        pid: 1,
        bounds: Rect::new(0, 0, 100, 100),
        modal: false,
        minimized: false,
        active: false,
        maximized: false,
        pinned: false,
        panel: false,
        package: None,
    };
    let tree = node(Role::Window, "", children);
    View::of(window.clone(), vec![(window, tree)])
}
