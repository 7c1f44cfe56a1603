//! Rows of a table on their own, for reading one that is longer than a tree holds.

use std::ops::Range;

use offhand_core::{Code, Deadline, Error, Limits, Node, NodeId, Result};

use super::context::{Cache, Context};
use super::job::{Job, Task, Visits};
use super::projection::Projection;
use super::table::{self, MAX_COLUMNS};
use super::walk::Walk;
use crate::accessible::Ancestry;
use crate::accessible::interfaces::TABLE;
use crate::atspi::client::Atspi;
use crate::atspi::object::{Object, only_if};
use crate::atspi::transport::CallResult;
use crate::errors::element_gone;
use crate::toolkits::BulkCache;

const MAX_NODES: usize = 200_000;
/// From this many rows on, a bulk cache that knows parents saves more than it costs.
const ROWS_FOR_CACHE: usize = 50;

async fn row_jobs(table: &Object, rows: Range<usize>, columns: Range<usize>) -> CallResult<Vec<Job>> {
    let (role, has_table_interface) = tokio::try_join!(table.shared_role(), table.offers(TABLE))?;
    let parent = role.ok_or_else(element_gone)?;
    let in_page = table.toolkit().tree.shows_web_pages;
    let mut ancestry =
        Ancestry { depth: 1, parent, in_scroller: true, in_page, text_only: true, ..Ancestry::default() };
    let (task, total) = if has_table_interface && !in_page && !table::is_icon_view(table, parent).await? {
        let grid = table::size(table).await?;
        ancestry.in_sheet = table::is_sheet(&grid);
        if let Some(reason) = only_if(ancestry.in_sheet, table::why_unreadable(table)).await? {
            return Err(Error::new(Code::NotActionable, "the sheet cannot be read now", reason).into());
        }
        let end = columns.end.min(grid.columns).min(columns.start + MAX_COLUMNS);
        (Task::Row(columns.start..end), grid.rows)
    } else {
        (Task::Child, table.child_count().await?)
    };
    let job = |index| Job { task: task.clone(), object: table.clone(), index, ancestry };
    Ok((rows.start..rows.end.min(total)).map(job).collect())
}

impl Atspi {
    pub fn cells(
        &self,
        table: &NodeId,
        rows: Range<usize>,
        columns: Range<usize>,
        deadline: Deadline,
    ) -> Result<Vec<Node>> {
        self.run_on(table, deadline, async |table| {
            let jobs = row_jobs(&table, rows, columns).await?;
            let limits = Limits { nodes: MAX_NODES, ..Limits::default() };
            let mut context = Context::new(&limits, Projection::IDENTITY, Vec::new());
            if table.toolkit().tree.bulk_cache == BulkCache::PropertiesAndParents && jobs.len() > ROWS_FOR_CACHE {
                context.cache = Cache::read(&table.app).await?;
            }
            Walk::new(context, Visits::new()).run(jobs).await
        })
    }
}
