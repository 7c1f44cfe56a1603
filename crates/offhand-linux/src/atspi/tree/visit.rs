//! Does one job of a walk.

use super::context::Context;
use super::describe::{Described, describe};
use super::job::{Found, Job, Task};
use super::{children, table};
use crate::accessible::{Ancestry, RawStates};
use crate::atspi::object::Object;
use crate::atspi::transport::{Answer, CallResult};

async fn is_row_selected(job: &Job) -> CallResult<bool> {
    let first = match job.task {
        Task::Row(_) => job.object.cell(job.index, 0).await?,
        _ => job.object.child(job.index).await?,
    };
    match first {
        Some(first) => first.is(RawStates::SELECTED).await,
        None => Ok(false),
    }
}

/// None if the job's element is hidden, has gone, or is a row that is wanted only if it is selected and is not.
pub(super) async fn visit(cx: &Context<'_>, job: &Job) -> Answer<Found> {
    if job.ancestry.if_selected && !is_row_selected(job).await? {
        return Ok(None);
    }
    let ancestry = Ancestry { if_selected: false, ..job.ancestry };
    let object = match &job.task {
        Task::Object => Some(job.object.clone()),
        Task::Child | Task::RenewedChild(_) => job.object.child(job.index).await?,
        Task::Row(columns) => return table::row(cx, &job.object, job.index, columns.clone(), ancestry).await,
        Task::Cell(row) => {
            let cell = table::cell(cx, &job.object, *row, job.index, ancestry).await?;
            return Ok(cell.map(|node| Found { node, below: Vec::new(), states: None }));
        }
    };
    let Some(object) = object else { return Ok(None) };
    let Some(mut described) = describe(cx, &object, ancestry).await? else { return Ok(None) };
    described.node.index = job.index;
    if let Task::RenewedChild(id) = &job.task {
        described.node.id = id.clone();
    }
    with_jobs_below(cx, &object, described).await.map(Some)
}

async fn with_jobs_below(cx: &Context<'_>, object: &Object, described: Described) -> CallResult<Found> {
    let Described { mut node, child_count, by_rows, inside, states } = described;
    if object.toolkit().tree.text_is_in_containers && inside.in_page {
        node.children = children::runs_of_text(cx, object, &node).await?;
    }
    let below = if by_rows && !table::is_icon_view(object, node.role).await? {
        table::row_jobs(cx, object, &mut node, inside).await?
    } else {
        children::jobs(cx, object, &mut node, child_count, inside).await?
    };
    Ok(Found { node, below, states })
}
