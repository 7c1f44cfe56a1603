//! Telling how far something is scrolled, and moving it without the pointer.

use offhand_core::{Action, Deadline, NodeId, Result, ScrollPosition};

use super::client::Atspi;
use super::object::Object;
use super::scroll_bars::bars_around;
use super::transport::Answer;

/// The bar that an action moves, and its new value.
pub(super) async fn plan(object: &Object, action: &Action) -> Answer<(Object, f64)> {
    let vertical = !matches!(action, Action::Scroll { down: 0, .. });
    let Some(bar) = bars_around(object).await?.into_iter().find(|bar| bar.vertical == vertical) else {
        return Ok(None);
    };
    let value = match action {
        Action::Scroll { right, down } => {
            let notches = if vertical { *down } else { *right };
            bar.value + bar.wheel_step().await? * f64::from(notches)
        }
        Action::ScrollTo(position) => bar.min + position,
        _ => return Ok(None),
    };
    Ok(Some((bar.object, value.clamp(bar.min, bar.max).round())))
}

impl Atspi {
    pub fn scrolled(&self, node: &NodeId, deadline: Deadline) -> Result<Option<ScrollPosition>> {
        self.run_on(node, deadline, async |object| {
            let mut scrolled = None::<ScrollPosition>;
            for bar in bars_around(&object).await? {
                let position = scrolled.get_or_insert_default();
                let axis = usize::from(bar.vertical);
                position.at[axis] = bar.value - bar.min;
                position.end[axis] = bar.end() - bar.min;
            }
            Ok(scrolled)
        })
    }
}
