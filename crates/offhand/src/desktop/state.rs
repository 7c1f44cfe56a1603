//! What the service knows of its desktop, from one call to the next.

use std::collections::{HashMap, VecDeque};
use std::hash::RandomState;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use offhand_core::{Error, InstalledApp, Platform, Result, WindowId};
use parking_lot::Mutex;

use super::images::RecentImages;
use super::ocr_cache::OcrCache;
use super::persons_turn::PersonsTurn;
use super::session::Session;
use super::turn_queue::TurnQueue;
use super::typed_texts::TypedTexts;
use crate::home::Home;
use crate::per_client::PerClient;
use crate::policy::active_profile::PolicyCache;
use crate::policy::secrets::Secrets;
use crate::tree::ambient::Tickers;
use crate::tree::refs::Refs;
use crate::tree::trail::Trail;
use crate::tree::view::View;

/// How long a list of the installed apps is used.
const INSTALLED_TIME: Duration = Duration::from_secs(10);

/// The installed apps, as they were at a moment.
struct InstalledList {
    time: Instant,
    apps: Arc<[InstalledApp]>,
}

pub(crate) struct DesktopState {
    pub platform: Arc<dyn Platform>,
    /// No person is at this desktop, so every route is open.
    pub is_private: bool,
    pub started: Instant,
    pub home: Home,
    pub policies: PolicyCache,
    pub secrets: Secrets,
    /// Makes the digests of texts useless outside this process.
    pub salt: RandomState,

    pub refs: Mutex<Refs>,
    /// Each page as it was before a modal dialog took it out of the tree.
    pub uncovered: Mutex<HashMap<WindowId, Arc<View>>>,
    /// The processes of the windows that were read last, closed ones too.
    pub owners: Mutex<VecDeque<(WindowId, u32)>>,
    /// The names that apps were last launched by, with their processes.
    pub launched: Mutex<VecDeque<(String, u32)>>,
    pub tickers: Mutex<Tickers>,
    pub ocr: OcrCache,
    pub images: Mutex<RecentImages>,
    pub typed: Mutex<TypedTexts>,
    installed: Mutex<Option<InstalledList>>,

    pub sessions: PerClient<Session>,
    pub turns: TurnQueue,
    pub persons_turn: PersonsTurn,
    /// Only a client that records has one.
    pub recording_trails: PerClient<Trail>,
}

impl DesktopState {
    /// `numbers` is the file that keeps the last ref and window number across restarts.
    pub fn new(platform: Arc<dyn Platform>, is_private: bool, numbers: &Path) -> Result<Self> {
        let home = Home::find()?;
        Ok(Self {
            platform,
            is_private,
            started: Instant::now(),
            policies: PolicyCache::new(home.clone()),
            home,
            secrets: Secrets::new(),
            salt: RandomState::new(),
            refs: Mutex::new(Refs::open(numbers).map_err(Error::internal)?),
            uncovered: Mutex::default(),
            owners: Mutex::default(),
            launched: Mutex::default(),
            tickers: Mutex::default(),
            ocr: OcrCache::new(),
            images: Mutex::default(),
            typed: Mutex::default(),
            installed: Mutex::default(),
            sessions: PerClient::default(),
            turns: TurnQueue::default(),
            persons_turn: PersonsTurn::default(),
            recording_trails: PerClient::default(),
        })
    }

    pub fn installed(&self) -> Arc<[InstalledApp]> {
        if let Some(list) = &*self.installed.lock()
            && list.time.elapsed() < INSTALLED_TIME
        {
            return list.apps.clone();
        }
        let apps: Arc<[InstalledApp]> = self.platform.installed().into();
        *self.installed.lock() = Some(InstalledList { time: Instant::now(), apps: apps.clone() });
        apps
    }
}
