//! Walks a tree with many calls in flight, within limits, in an order that does not depend on timing.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;
use offhand_core::{Limits, Node, Recall};

use super::context::{Cache, Context};
use super::job::{Found, Job, Visit, Visits};
use super::visit::visit;
use crate::atspi::object::Object;
use crate::atspi::transport::{Answer, CallResult};

/// Nodes being read at once. Each has several calls in flight.
const IN_FLIGHT: usize = 24;

pub(super) struct Walk<'a> {
    context: Context<'a>,
    /// Jobs that need not be done again.
    known: Visits,
    /// Every job that was reached, unless [`Limits::recall`] is `Never`.
    reached: RefCell<Visits>,
}

/// A node that has been read, and the index of its parent in the same list.
struct Slot {
    parent: usize,
    node: Node,
}

/// Hangs each node under its parent, which comes before it. Gives the children of the first.
fn assemble(mut slots: Vec<Slot>) -> Vec<Node> {
    while let Some(Slot { parent, mut node }) = slots.pop() {
        node.children.sort_by_key(|child| child.index);
        match slots.get_mut(parent) {
            Some(parent) => parent.node.children.push(node),
            None => return node.children,
        }
    }
    Vec::new()
}

impl<'a> Walk<'a> {
    pub fn new(context: Context<'a>, known: Visits) -> Self {
        Self { context, known, reached: RefCell::default() }
    }

    pub fn into_visits(self) -> Visits {
        self.reached.into_inner()
    }

    pub async fn tree(&mut self, top_level: &Object) -> Answer<Node> {
        let app = &top_level.app;
        if self.known.is_empty() && app.is_cache_worthwhile() {
            self.context.cache = Cache::read(app).await?;
        }
        let tree = self.run(vec![Job::root(top_level)]).await?.pop();
        app.note_cache_use(self.context.cache.size(), tree.iter().flat_map(Node::walk).count());
        Ok(tree)
    }

    fn is_beyond_limits(&self, job: &Job, nodes: usize) -> bool {
        let limits = self.context.limits;
        let is_late_row =
            job.ancestry.text_only && !job.is_direct() && limits.until.is_some_and(|until| until.passed());
        is_late_row || nodes > limits.nodes || job.ancestry.depth > Limits::DEPTH
    }

    /// Reads these subtrees.
    pub async fn run(&self, jobs: Vec<Job>) -> CallResult<Vec<Node>> {
        // The first slot stands for the parent of the results.
        let mut slots = vec![Slot { parent: 0, node: Node::default() }];
        let mut pending: Vec<(usize, Job)> = jobs.into_iter().rev().map(|job| (0, job)).collect();
        let mut running = FuturesOrdered::new();
        let mut seen = HashSet::new();
        loop {
            while running.len() < IN_FLIGHT
                && let Some((parent, job)) = pending.pop()
            {
                if self.is_beyond_limits(&job, slots.len()) {
                    slots[parent].node.unread += 1;
                } else {
                    running
                        .push_back(async move { (parent, job.ancestry.if_selected, self.recall_or_visit(job).await) });
                }
            }
            let Some((parent, is_optional, found)) = running.next().await else { break };
            match found? {
                None if is_optional => slots[parent].node.unread += 1,
                // An app may list an object twice, or inside itself.
                Some(Found { mut node, below, .. }) if seen.insert(node.id.clone()) => {
                    node.parent = slots[parent].node.id.clone();
                    pending.extend(below.into_iter().rev().map(|job| (slots.len(), job)));
                    slots.push(Slot { parent, node });
                }
                _ => {}
            }
        }
        Ok(assemble(slots))
    }

    async fn recall_or_visit(&self, job: Job) -> Answer<Found> {
        if self.context.limits.recall == Recall::Never {
            return Box::pin(visit(&self.context, &job)).await;
        }
        let key = job.key();
        let done = match self.known.get(&key) {
            Some(known) => known.clone(),
            None => {
                let found = Box::pin(visit(&self.context, &job)).await?;
                Arc::new(Visit { job, found })
            }
        };
        let found = done.found.clone();
        self.reached.borrow_mut().insert(key, done);
        Ok(found)
    }
}
