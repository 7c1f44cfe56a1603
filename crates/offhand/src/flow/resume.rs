//! Deciding what still counts of earlier runs over the same rows.

use std::collections::BTreeMap;
use std::path::Path;

use offhand_core::{Error, Result, quote};

use super::journal::{Entry, Head, Journal, Past, Places, digest};
use super::rows::Rows;
use crate::commands::{RowOutcome, RowStatus, Run};

/// A run's journal, and the rows that it is about.
pub(super) struct Ledger<'a> {
    journal: Journal,
    head: Head,
    rows: &'a Rows,
}

/// None if the row or one of the columns is not there.
fn digest_of(rows: &Rows, head: &Head, row: usize) -> Option<String> {
    let cells = rows.rows.get(row.checked_sub(1)?)?;
    let own = head.columns.iter().map(|name| Some(cells[rows.column(name)?].as_str()));
    Some(digest(own.collect::<Option<Vec<_>>>()?.into_iter()))
}

/// How surely the app has a row.
fn weight(status: RowStatus) -> u8 {
    match status {
        RowStatus::Ok => 2,
        RowStatus::InDoubt => 1,
        RowStatus::Failed | RowStatus::NotRun => 0,
    }
}

fn refusal(message: impl std::fmt::Display, hint: &str) -> Error {
    Error::invalid(format!("{message}; nothing was run now"), hint)
}

impl<'a> Ledger<'a> {
    /// Whether an earlier run was over these rows, and if not why.
    fn fits(&self, (head, entries): &Past, redo: &[usize]) -> Result<()> {
        if head.shard != self.head.shard {
            let message = format!("the earlier run was of shard {}/{}", head.shard.0, head.shard.1);
            return Err(refusal(message, "resume with the same --shard, and give each shard its own --out"));
        }
        if head.shard.1 > 1 && head.rows != self.rows.rows.len() {
            let hint = "keep every row in its place, or it falls to another shard; mend a bad one where it is";
            return Err(refusal(format!("the earlier run had {} rows", head.rows), hint));
        }
        let is_other = |(row, entry): &(&usize, &Entry)| {
            weight(entry.outcome.status) > 0
                && !redo.contains(row)
                && digest_of(self.rows, head, **row).as_ref() != Some(&entry.digest)
        };
        entries.iter().find(is_other).map_or(Ok(()), |(row, _)| {
            let hint = "put it back as it was: only rows that have failed or not been run may change";
            Err(refusal(format!("row {row} was run with other values"), hint))
        })
    }

    /// Whether an earlier run over these rows has done some and not all.
    fn is_half_done(&self, past: &Past) -> bool {
        let weights =
            || self.head.numbers().map(|row| past.1.get(&row).map_or(0, |entry| weight(entry.outcome.status)));
        self.fits(past, &[]).is_ok() && weights().any(|own| own > 0) && weights().any(|own| own < 2)
    }

    /// Goes on with its own journal, and adds what the last run knows if that has written elsewhere.
    fn resume(&mut self, own: Option<Past>, last: Option<Past>, redo: &[usize]) -> Result<BTreeMap<usize, RowOutcome>> {
        last.as_ref().or(own.as_ref()).map_or(Ok(()), |newest| self.fits(newest, redo))?;
        let own = own.filter(|own| self.fits(own, redo).is_ok());
        match &own {
            Some((head, _)) => self.head = Head::new(head.columns.clone(), head.shard, self.head.rows),
            None => self.journal.begin(&self.head)?,
        }
        let outcomes = |past: Option<Past>| {
            past.into_iter().flat_map(|(_, entries)| entries).map(|(row, entry)| (row, entry.outcome))
        };
        let mut known: BTreeMap<_, _> = outcomes(own).collect();
        let is_news = |(row, outcome): &(usize, RowOutcome)| {
            known.get(row).is_none_or(|old| weight(old.status) < weight(outcome.status))
        };
        let news: Vec<RowOutcome> = outcomes(last).filter(is_news).map(|(_, outcome)| outcome).collect();
        self.note(&news)?;
        known.extend(news.into_iter().map(|outcome| (outcome.row, outcome)));
        match redo.iter().find(|row| known.get(row).is_none_or(|outcome| outcome.status != RowStatus::InDoubt)) {
            Some(row) => Err(refusal(format!("row {row} is not in doubt"), "leave it out of --redo")),
            None => Ok(known),
        }
    }

    /// Opens the journal of a run over the file `each`, and gives the rows that it knows of.
    pub fn open(run: &Run, each: &Path, rows: &'a Rows, head: Head) -> Result<(Self, BTreeMap<usize, RowOutcome>)> {
        let places = Places::new(run.file.as_deref(), each, head.shard, run.out.as_deref())?;
        let mut ledger = Self { journal: Journal::open(&places.own)?, head, rows };
        let own = if run.restart { None } else { ledger.journal.read()? };
        let last =
            places.other().filter(|_| run.resume).map(|other| Journal::open(&other)?.read()).transpose()?.flatten();
        // A job that is started again and again may begin with --resume, if it has an --out of its own.
        let is_first = || run.out.as_ref().is_some_and(|out| !out.metadata().is_ok_and(|out| out.len() > 0));
        let known = match (own, last) {
            (None, None) if run.resume && !is_first() => {
                let message = format!(
                    "there is no journal {}, so it is unknown which rows were run",
                    quote(&places.own.to_string_lossy())
                );
                return Err(refusal(message, "name the same files as before, or leave out --resume to run every row"));
            }
            (own, last) if run.resume => ledger.resume(own, last, &run.redo)?,
            (Some(own), _) if ledger.is_half_done(&own) => {
                let hint = "pass --resume to go on, or --restart to run every row again";
                return Err(refusal("an earlier run has done some of these rows and not all", hint));
            }
            _ => ledger.journal.begin(&ledger.head).map(|()| BTreeMap::new())?,
        };
        places.note_own().map(|()| (ledger, known))
    }

    /// Has these on the disk when it returns.
    pub fn note(&mut self, outcomes: &[RowOutcome]) -> Result<()> {
        let entry = |outcome: &RowOutcome| Entry {
            digest: digest_of(self.rows, &self.head, outcome.row).unwrap_or_default(),
            outcome: outcome.clone(),
        };
        self.journal.append(&outcomes.iter().map(entry).collect::<Vec<_>>())
    }
}
