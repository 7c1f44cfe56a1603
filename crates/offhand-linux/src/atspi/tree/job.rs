//! One step of a walk, which gives one node.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::ops::Range;
use std::sync::Arc;

use offhand_core::{Node, NodeId, Role};

use crate::accessible::{Ancestry, RawStates};
use crate::atspi::ids::cell_id;
use crate::atspi::object::Object;

#[derive(Clone)]
pub(super) enum Task {
    /// The object itself.
    Object,
    /// Its child, which has yet to be asked for.
    Child,
    /// The same, where the toolkit makes a new object each time. It goes by this id, which tells its place.
    RenewedChild(NodeId),
    /// These columns of a row of the table.
    Row(Range<usize>),
    /// A cell in this row of the table, which goes by its place.
    Cell(usize),
}

#[derive(Clone)]
pub(super) struct Job {
    pub task: Task,
    /// The object to read, or the one that it is to be asked of.
    pub object: Object,
    /// Its index among its siblings.
    pub index: usize,
    pub ancestry: Ancestry,
}

/// Tells a job from every other of one walk, and is the same in the next.
pub(super) type JobKey = (NodeId, Discriminant<Task>, usize, Ancestry);

impl Job {
    pub fn root(top_level: &Object) -> Self {
        Self { task: Task::Object, object: top_level.clone(), index: 0, ancestry: Ancestry::default() }
    }

    pub fn key(&self) -> JobKey {
        let id = match &self.task {
            Task::Cell(row) => cell_id(&self.object.id, *row, self.index),
            Task::RenewedChild(id) => id.clone(),
            _ => self.object.id.clone(),
        };
        (id, discriminant(&self.task), self.index, self.ancestry)
    }

    /// Whether it has its object, and does not ask for whatever has its index.
    pub fn is_direct(&self) -> bool {
        matches!(self.task, Task::Object)
    }
}

/// A node without its children, and the jobs that give those.
#[derive(Clone)]
pub(super) struct Found {
    pub node: Node,
    pub below: Vec<Job>,
    /// The states that its object has told, if it was asked.
    pub states: Option<RawStates>,
}

/// A job that has been done.
pub(super) struct Visit {
    pub job: Job,
    /// None if its element is hidden or has gone.
    pub found: Option<Found>,
}

impl Visit {
    pub fn node(&self) -> Option<&Node> {
        self.found.as_ref().map(|found| &found.node)
    }

    pub fn is_leaf(&self) -> bool {
        self.found.as_ref().is_some_and(|found| found.below.is_empty())
    }

    /// Whether it is a table's cell that says no more than its name and states.
    pub fn is_plain_cell(&self) -> bool {
        let is_plain = |node: &Node| node.role == Role::Cell && !node.name.is_empty() && node.value.is_none();
        let has_told_states = self.found.as_ref().is_some_and(|found| found.states.is_some());
        self.job.ancestry.in_grid && self.is_leaf() && has_told_states && self.node().is_some_and(is_plain)
    }

    pub fn keys_below(&self) -> impl Iterator<Item = JobKey> {
        self.found.iter().flat_map(|found| &found.below).map(Job::key)
    }
}

pub(super) type Visits = HashMap<JobKey, Arc<Visit>>;
