//! The keyboard focus inside a window, as AT-SPI shows and moves it.

use futures_util::future::try_join_all;
use offhand_core::{Deadline, NodeId, Result};

use super::object::{COMPONENT, Gone, Object};
use super::roles::RawStates;
use super::{Atspi, stale};

/// How to reach an element with Tab, for a toolkit that cannot be told to focus it.
pub(crate) struct TabPlan {
    pub backwards: bool,
    /// The most presses that it can take.
    pub stops: usize,
    /// These would take a plain Tab as text.
    pub editors: Vec<NodeId>,
}

async fn is_focused(object: Object) -> Result<bool, Gone> {
    Ok(object.states().await?.is_some_and(|states| states.contains(RawStates::FOCUSED)))
}

impl Atspi {
    /// Whether any of these, which are of one app, has the focus.
    pub fn has_focus(&self, nodes: &[NodeId], deadline: Deadline) -> Result<bool> {
        let Some(first) = nodes.first() else { return Ok(false) };
        self.on(first, deadline, async |first| {
            let checks = nodes.iter().map(|node| is_focused(Object::new(&first.app, node.clone())));
            Ok(try_join_all(checks).await?.contains(&true))
        })
    }

    pub fn is_expanded(&self, node: &NodeId, deadline: Deadline) -> Result<bool> {
        self.on(node, deadline, async |object| {
            Ok(object.states().await?.ok_or_else(stale)?.contains(RawStates::EXPANDED))
        })
    }

    /// False if the toolkit refuses.
    pub fn grab_focus(&self, node: &NodeId, deadline: Deadline) -> Result<bool> {
        self.on(node, deadline, async |object| Ok(object.call(COMPONENT, "GrabFocus", &()).await? == Some(true)))
    }

    pub fn plan_tabs(&self, node: &NodeId, deadline: Deadline) -> Result<TabPlan> {
        self.on(node, deadline, async |object| {
            let items = object.app.items().await?;
            let with = |states| items.iter().filter(move |(_, item)| item.states.contains(states)).map(|(id, _)| id);
            let goal = object.extents().await?.ok_or_else(stale)?;
            let from = match with(RawStates::FOCUSED).next() {
                Some(focused) => Object::new(&object.app, focused.clone()).extents().await?,
                None => None,
            };
            Ok(TabPlan {
                backwards: from
                    .is_some_and(|from| goal.bottom() <= from.y || goal.y < from.bottom() && goal.x < from.x),
                stops: with(RawStates::FOCUSABLE).count().min(300) + 5,
                editors: with(RawStates::EDITABLE | RawStates::MULTI_LINE).take(50).cloned().collect(),
            })
        })
    }
}
