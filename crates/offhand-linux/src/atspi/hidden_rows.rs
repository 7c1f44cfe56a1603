//! Lists that leave the rows which are out of view out of their children, and say nothing of that.

use super::object::Object;
use super::scroll_bars::{ScrollBar, bars_around};
use super::transport::CallResult;
use crate::accessible::RawStates;

/// By how much a list may be longer than its own scroll bar, which has margins.
const BAR_MARGINS: i32 = 32;

async fn is_of_such_kind(list: &Object) -> CallResult<bool> {
    let Some(hides_rows) = list.toolkit().tree.hides_rows_out_of_view else { return Ok(false) };
    Ok(hides_rows(&list.actions().await?))
}

/// The bar that moves the list's rows, and not the list as a whole.
async fn own_bar(list: &Object) -> CallResult<Option<ScrollBar>> {
    let (is_horizontal, extents, bars) =
        tokio::try_join!(list.is(RawStates::HORIZONTAL), list.extents(), bars_around(list))?;
    let extents = extents.unwrap_or_default();
    let length = if is_horizontal { extents.width } else { extents.height };
    let is_as_long = |bar: &ScrollBar| (bar.length / 2..=bar.length.saturating_add(BAR_MARGINS)).contains(&length);
    Ok(bars.into_iter().find(|bar| bar.vertical != is_horizontal && is_as_long(bar)))
}

/// Whether this child reaches beyond its list.
async fn is_cut_off(list: &Object, index: usize) -> CallResult<bool> {
    let Some(row) = list.child(index).await? else { return Ok(false) };
    let (outer, inner) = tokio::try_join!(list.extents(), row.extents())?;
    Ok(outer.zip(inner).is_some_and(|(outer, inner)| inner.y < outer.y - 1 || inner.bottom() > outer.bottom() + 1))
}

/// Whether a list with this many children has more rows.
pub(super) async fn has_more(list: &Object, children: usize) -> CallResult<bool> {
    if children == 0 || !is_of_such_kind(list).await? {
        return Ok(false);
    }
    match own_bar(list).await? {
        Some(bar) => Ok(bar.max > bar.min),
        None => Ok(is_cut_off(list, 0).await? || is_cut_off(list, children - 1).await?),
    }
}

/// Whether a call that takes a row's number would get another row than the child of that number. It counts the rows
/// that are scrolled out, and no headings.
pub(super) async fn numbers_differ(list: &Object, index: usize) -> CallResult<bool> {
    if !is_of_such_kind(list).await? {
        return Ok(false);
    }
    let is_scrolled = match own_bar(list).await? {
        Some(bar) => bar.value > bar.min,
        None => is_cut_off(list, 0).await?,
    };
    let (Some(first), Some(wanted)) = tokio::try_join!(list.child(0), list.child(index))? else { return Ok(true) };
    Ok(is_scrolled || first.role().await? != wanted.role().await?)
}
