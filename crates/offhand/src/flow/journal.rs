//! What a run over rows has begun and ended, on the disk before each row is touched, so that none is run twice.
//!
//! The first line is a [`Head`], and each later one an [`Entry`]. Of a row's entries the last counts.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use offhand_core::{Error, Result, quote};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::commands::RowOutcome;
use crate::files::{self, failure};

const VERSION: u32 = 1;

/// What a run is over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Head {
    version: u32,
    /// The columns that the digests are of.
    pub columns: Vec<String>,
    pub shard: (usize, usize),
    /// How many rows all shards have together.
    pub rows: usize,
}

impl Head {
    pub fn new(columns: Vec<String>, shard: (usize, usize), rows: usize) -> Self {
        Self { version: VERSION, columns, shard, rows }
    }

    /// The rows of its shard.
    pub fn numbers(&self) -> impl Iterator<Item = usize> + use<> {
        (self.shard.0..=self.rows).step_by(self.shard.1)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    /// Of the row's values, which are not kept here.
    pub digest: String,
    #[serde(flatten)]
    pub outcome: RowOutcome,
}

/// An earlier run, with its rows by number.
pub(super) type Past = (Head, BTreeMap<usize, Entry>);

pub(super) fn digest<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    let hash = parts.fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
    hash[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An open journal, which no other run can have.
pub(super) struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        let mut options = File::options();
        // A short password could be guessed from its row's digest.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.read(true).write(true).create(true).truncate(false).open(path);
        let file = file.map_err(|cause| failure("write", path, &cause))?;
        // Some network file systems have no locks.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let message = format!("another run is writing {}", quote(&path.to_string_lossy()));
            return Err(Error::invalid(message, "wait for it; each shard needs an --out of its own"));
        }
        Ok(Self { file, path: path.to_owned() })
    }

    /// What it holds, if anything. A last line that a crash has cut short is dropped: its row was not touched after it.
    pub fn read(&mut self) -> Result<Option<Past>> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).map_err(|cause| failure("read", &self.path, &cause))?;
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        let (name, mut lines) = (quote(&self.path.to_string_lossy()), bytes.split_inclusive(|byte| *byte == b'\n'));
        let damaged = |cause| {
            Error::invalid(
                format!("{name} is damaged: {cause}"),
                "see in the app which rows are done, and pass --restart with the others",
            )
        };
        let Some(head) = lines.next().map(serde_json::from_slice::<Head>).transpose().map_err(damaged)? else {
            return Ok(None);
        };
        if head.version > VERSION {
            return Err(Error::invalid(format!("{name} is of version {}", head.version), "update offhand"));
        }
        let entries = lines.map(|line| serde_json::from_slice(line).map(|entry: Entry| (entry.outcome.row, entry)));
        let entries = entries.collect::<Result<_, _>>().map_err(damaged)?;
        self.cut(bytes.len() as u64)?;
        Ok(Some((head, entries)))
    }

    fn cut(&mut self, length: u64) -> Result<()> {
        let cut = self.file.set_len(length).and_then(|()| self.file.seek(std::io::SeekFrom::End(0)));
        cut.map(drop).map_err(|cause| failure("write", &self.path, &cause))
    }

    /// Starts it anew.
    pub fn begin(&mut self, head: &Head) -> Result<()> {
        self.cut(0)?;
        self.write([serde_json::to_string(head)].into_iter())
    }

    pub fn append(&mut self, entries: &[Entry]) -> Result<()> {
        self.write(entries.iter().map(serde_json::to_string))
    }

    fn write(&mut self, lines: impl Iterator<Item = serde_json::Result<String>>) -> Result<()> {
        let text: String =
            lines.map(|line| line.map(|line| line + "\n")).collect::<Result<_, _>>().map_err(Error::internal)?;
        let written = self.file.write_all(text.as_bytes()).and_then(|()| self.file.sync_data());
        written.map_err(|cause| failure("write", &self.path, &cause))
    }
}

/// Where the journal of some rows is: beside `out`, else in the data folder. There a note names the last one, so that
/// resuming with another `--out`, or with none, repeats nothing.
pub(super) struct Places {
    pub own: PathBuf,
    note: PathBuf,
}

impl Places {
    pub fn new(flow: Option<&Path>, rows: &Path, shard: (usize, usize), out: Option<&Path>) -> Result<Self> {
        let whole = |path: &Path| path.canonicalize().unwrap_or(path.to_owned()).to_string_lossy().into_owned();
        let parts = [flow.map(whole).unwrap_or_default(), whole(rows), format!("{shard:?}")];
        let stem = files::own_folder("runs")?.join(digest(parts.iter().map(String::as_str)));
        Ok(Self { own: out.unwrap_or(&stem).with_added_extension("journal"), note: stem.with_added_extension("last") })
    }

    /// The last run's journal, if that is another one.
    pub fn other(&self) -> Option<PathBuf> {
        let last = PathBuf::from(fs::read_to_string(&self.note).ok()?).canonicalize().ok()?;
        Some(last).filter(|last| self.own.canonicalize().is_ok_and(|own| own != *last))
    }

    pub fn note_own(&self) -> Result<()> {
        let own = self.own.canonicalize().map_err(|cause| failure("find", &self.own, &cause))?;
        files::replace(&self.note, own.to_string_lossy().as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::RowStatus;

    #[test]
    fn version_1_opens_wherever_a_crash_has_cut_it() {
        let whole = concat!(
            "{\"version\":1,\"columns\":[\"name\"],\"shard\":[1,1],\"rows\":1}\n",
            "{\"digest\":\"d1\",\"row\":1,\"status\":\"in_doubt\"}\n",
            "{\"digest\":\"d1\",\"row\":1,\"status\":\"ok\",\"elapsed_ms\":9,\"read\":[{\"step\":\"read é\",\"text\":\"7\"}]}\n",
        );
        let folder = tempfile::tempdir().unwrap();
        for length in whole.find('\n').unwrap() + 1..=whole.len() {
            let (path, kept) = (folder.path().join(length.to_string()), &whole.as_bytes()[..length]);
            fs::write(&path, kept).unwrap();
            let (head, rows) = Journal::open(&path).unwrap().read().unwrap().unwrap();
            let lines = kept.iter().filter(|byte| **byte == b'\n').count();
            let expected = [None, Some(RowStatus::InDoubt), Some(RowStatus::Ok)][lines - 1];
            assert_eq!((head.shard, rows.get(&1).map(|entry| entry.outcome.status)), ((1, 1), expected));
            assert!(fs::read(&path).unwrap().ends_with(b"\n"));
        }
    }
}
