//! The keyboard focus inside a window, as AT-SPI shows and moves it.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use offhand_core::{Deadline, NodeId, Result, Role};

use super::app::App;
use super::client::Atspi;
use super::ids;
use super::object::Object;
use super::text;
use super::transport::{Answer, CallResult};
use crate::accessible::RawStates;
use crate::accessible::interfaces::{COMPONENT, TEXT};
use crate::errors::element_gone;
use crate::toolkits::FocusHolder;

const MAX_TAB_STOPS: usize = 300;
const MAX_EDITORS: usize = 50;
const MAX_WINDOWS: usize = 1000;

/// How to reach an element with Tab, for a toolkit that cannot be told to focus it.
pub(crate) struct TabPlan {
    pub backwards: bool,
    /// The most presses that it can take.
    pub stops: usize,
    /// These would take a plain Tab as text.
    pub editors: Vec<NodeId>,
}

/// The paragraph with the caret, else the first in view.
async fn caret_paragraph(document: &Object) -> Answer<Object> {
    let paragraphs = text::paragraphs_in_view(document).await?;
    let carets = try_join_all(paragraphs.iter().map(|paragraph| paragraph.get::<i32>(TEXT, "CaretOffset"))).await?;
    let index = carets.iter().position(|caret| *caret >= Some(0)).unwrap_or(0);
    Ok(paragraphs.into_iter().nth(index))
}

/// What has the focus while an element does.
async fn focus_holder(app: &Arc<App>, node: &NodeId) -> Answer<Object> {
    let Some(object) = Object::open(app, node).await? else { return Ok(None) };
    let Some(holder_for) = app.toolkit.actions.focus_holder else { return Ok(Some(object)) };
    match object.role().await?.map_or(FocusHolder::Itself, holder_for) {
        FocusHolder::Itself => Ok(Some(object)),
        FocusHolder::InnerField => match object.child(0).await? {
            Some(editor) => Ok(editor.child(0).await?.or(Some(object))),
            None => Ok(Some(object)),
        },
        FocusHolder::Paragraph => caret_paragraph(&object).await,
    }
}

async fn is_focused(app: &Arc<App>, node: &NodeId) -> CallResult<bool> {
    match focus_holder(app, node).await? {
        Some(holder) => holder.is(RawStates::FOCUSED).await,
        None => Ok(false),
    }
}

impl Atspi {
    /// The last of these, which are of one app, that has the focus.
    pub fn focused_among(&self, nodes: &[NodeId], deadline: Deadline) -> Result<Option<NodeId>> {
        let Some(first) = nodes.first() else { return Ok(None) };
        self.run_on(first, deadline, async |first| {
            let focused = try_join_all(nodes.iter().map(|node| is_focused(&first.app, node))).await?;
            Ok(focused.iter().rposition(|is_focused| *is_focused).map(|index| nodes[index].clone()))
        })
    }

    /// The text field that has the focus, by what the app has told. That also finds one that is in no tree.
    pub fn focused_field(&self, pid: u32, deadline: Deadline) -> Result<Option<NodeId>> {
        self.run(deadline, element_gone, async |bus| {
            for app in bus.apps_of(pid).await? {
                for id in bus.with_peer(&app.name, |peer| peer.focused.clone()).unwrap_or_default() {
                    let object = Object::new(&app, id);
                    let (role, is_being_edited) =
                        tokio::try_join!(object.shared_role(), object.is(RawStates::FOCUSED | RawStates::EDITABLE))?;
                    if is_being_edited && role.is_some_and(Role::is_field) {
                        return Ok(Some(object.id));
                    }
                }
            }
            Ok(None)
        })
    }

    /// Whether the focus is in something that takes text, for an app with a bulk cache.
    pub fn is_editing(&self, pid: u32, deadline: Deadline) -> Result<bool> {
        self.run(deadline, element_gone, async |bus| {
            let caches = try_join_all(bus.apps_of(pid).await?.iter().map(|app| app.cache_items())).await?;
            let mut items = caches.iter().flat_map(HashMap::values);
            Ok(items.any(|item| item.states.contains(RawStates::FOCUSED | RawStates::EDITABLE)))
        })
    }

    /// Whether it is an element of this process, in view, to which a click gives the focus.
    pub fn takes_focus_in(&self, node: &NodeId, pid: u32, deadline: Deadline) -> Result<bool> {
        self.run(deadline, element_gone, async |bus| {
            let name = ids::split(node).0;
            let object = Object::new(&bus.app(name).await?, node.clone());
            let (role, is_focusable) =
                tokio::try_join!(object.shared_role(), object.is(RawStates::FOCUSABLE | RawStates::SHOWING))?;
            let is_button = role.is_some_and(|role| role.is_pressable() && !role.is_menu_item());
            Ok(is_button && is_focusable && bus.pid_of(name).await == Some(pid))
        })
    }

    /// Whether the app takes any of its windows for the active one.
    pub fn has_active_window(&self, pid: u32, deadline: Deadline) -> Result<bool> {
        self.run(deadline, element_gone, async |bus| {
            for app in bus.apps_of(pid).await? {
                let windows = Object::root(&app).children_if_at_most(MAX_WINDOWS).await?;
                if try_join_all(windows.iter().map(|window| window.is(RawStates::ACTIVE))).await?.contains(&true) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    pub fn is_expanded(&self, node: &NodeId, deadline: Deadline) -> Result<bool> {
        self.run_on(node, deadline, async |object| {
            Ok(object.states().await?.ok_or_else(element_gone)?.contains(RawStates::EXPANDED))
        })
    }

    /// False if the toolkit refuses.
    pub fn grab_focus(&self, node: &NodeId, deadline: Deadline) -> Result<bool> {
        self.run_on(node, deadline, async |object| {
            let holder = focus_holder(&object.app, node).await?.ok_or_else(element_gone)?;
            Ok(holder.call(COMPONENT, "GrabFocus", &()).await? == Some(true))
        })
    }

    /// Whether the app would move its cursor to this element on request, without asking for the person's focus.
    pub fn moves_own_cursor(&self, node: &NodeId, deadline: Deadline) -> Result<bool> {
        self.run_on(node, deadline, async |object| {
            let Some(moves_own_cursor) = object.toolkit().input.moves_own_cursor else { return Ok(false) };
            let role = object.role().await?.ok_or_else(element_gone)?;
            Ok(moves_own_cursor(role, ids::cell_position(node).is_some()))
        })
    }

    pub fn plan_tabs(&self, node: &NodeId, deadline: Deadline) -> Result<TabPlan> {
        self.run_on(node, deadline, async |object| {
            let items = object.app.cache_items().await?;
            let with = |states| items.iter().filter(move |(_, item)| item.states.contains(states)).map(|(id, _)| id);
            let goal = object.extents().await?.ok_or_else(element_gone)?;
            let from = match with(RawStates::FOCUSED).next() {
                Some(focused) => Object::new(&object.app, focused.clone()).extents().await?,
                None => None,
            };
            Ok(TabPlan {
                backwards: from
                    .is_some_and(|from| goal.bottom() <= from.y || goal.y < from.bottom() && goal.x < from.x),
                stops: with(RawStates::FOCUSABLE).count().min(MAX_TAB_STOPS) + 5,
                editors: with(RawStates::EDITABLE | RawStates::MULTI_LINE).take(MAX_EDITORS).cloned().collect(),
            })
        })
    }
}
