//! Finding and reading the scroll bars around an element.

use futures_util::future::try_join_all;
use offhand_core::Role;

use super::object::Object;
use super::transport::{Answer, CallResult};
use crate::accessible::interfaces::{TABLE, VALUE};
use crate::accessible::{RawStates, roles};

/// How far up from an element its scroll bars are looked for.
const MAX_LEVELS: usize = 8;
/// What has more children than this is content, and no frame with scroll bars.
const MAX_CHILDREN: usize = 12;

pub(super) struct ScrollBar {
    /// The object that has its value.
    pub object: Object,
    pub vertical: bool,
    pub length: i32,
    pub min: f64,
    pub value: f64,
    pub max: f64,
}

async fn first_child_or_itself(object: Object) -> CallResult<Object> {
    Ok(object.child(0).await?.unwrap_or(object))
}

impl ScrollBar {
    /// None if the object is none.
    async fn read(mut object: Object) -> Answer<Self> {
        let rules = &object.toolkit().actions;
        if rules.boxes_scroll_bars && object.role().await? == Some(roles::FILLER) && object.child_count().await? == 1 {
            object = first_child_or_itself(object).await?;
        }
        if object.shared_role().await? != Some(Role::ScrollBar) {
            return Ok(None);
        }
        let (is_horizontal, extents) = tokio::try_join!(object.is(RawStates::HORIZONTAL), object.extents())?;
        let extents = extents.unwrap_or_default();
        if rules.scroll_value_is_in_child {
            object = first_child_or_itself(object).await?;
        }
        let get = async |property| -> Answer<f64> {
            Ok(object.get::<f64>(VALUE, property).await?.filter(|number| number.is_finite()))
        };
        let (Some(min), Some(value), Some(max)) =
            tokio::try_join!(get("MinimumValue"), get("CurrentValue"), get("MaximumValue"))?
        else {
            return Ok(None);
        };
        let vertical = !is_horizontal && extents.height >= extents.width;
        let length = extents.width.max(extents.height);
        Ok(Some(Self { object, vertical, length, min, value, max: max.max(min) }))
    }

    /// Its value at the end of the content, as nearly as can be told.
    pub fn end(&self) -> f64 {
        let page = if self.object.toolkit().actions.scroll_range_includes_page { self.length } else { 0 };
        (self.max - f64::from(page)).max(self.value)
    }

    /// How far one notch of the wheel moves it.
    pub async fn wheel_step(&self) -> CallResult<f64> {
        if let Some(wheel_step) = self.object.toolkit().actions.wheel_step {
            return Ok(wheel_step(self.length));
        }
        let step = self.object.get::<f64>(VALUE, "MinimumIncrement").await?;
        Ok(3.0 * step.filter(|step| *step > 0.0).unwrap_or(1.0))
    }
}

/// The bars of the nearest thing that has any.
pub(super) async fn bars_around(object: &Object) -> CallResult<Vec<ScrollBar>> {
    let toolkit = object.toolkit();
    // A page has none, and must not be given the browser's.
    if toolkit.tree.shows_web_pages {
        return Ok(Vec::new());
    }
    let mut object = object.clone();
    for _ in 0..MAX_LEVELS {
        let is_table = object.offers(TABLE).await?;
        if is_table && toolkit.actions.tables_hide_scroll_bars {
            break;
        }
        if !is_table {
            let children = object.children_if_at_most(MAX_CHILDREN).await?;
            let bars = try_join_all(children.into_iter().map(ScrollBar::read)).await?;
            if bars.iter().any(Option::is_some) {
                return Ok(bars.into_iter().flatten().collect());
            }
        }
        let Some(parent) = object.parent().await? else { break };
        object = parent;
    }
    Ok(Vec::new())
}
