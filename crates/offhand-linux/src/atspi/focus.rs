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
    /// Those of these, which are of one app, that have the focus.
    pub fn focused(&self, nodes: &[NodeId], deadline: Deadline) -> Result<Vec<NodeId>> {
        let Some(first) = nodes.first() else { return Ok(Vec::new()) };
        self.on(first, deadline, async |first| {
            let checks =
                try_join_all(nodes.iter().map(|node| is_focused(Object::new(&first.app, node.clone())))).await?;
            Ok(nodes.iter().zip(checks).filter(|(_, focused)| *focused).map(|(node, _)| node.clone()).collect())
        })
    }

    pub fn has_focus(&self, nodes: &[NodeId], deadline: Deadline) -> Result<bool> {
        Ok(!self.focused(nodes, deadline)?.is_empty())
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
