//! Running calls on the accessibility bus from blocking code, up to a deadline.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use offhand_core::{Code, Deadline, Error, LogError, NodeId, Pulse, Result};
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::bus::{self, Bus, no_bus};
use super::ids;
use super::object::Object;
use super::transport::{CallError, CallResult};
use crate::errors::{element_gone, unresponsive};
use crate::toolkits::{self, Toolkit};

const SWITCH_TIME: Duration = Duration::from_secs(2);
/// The bus itself refuses a forbidden call, so that answer comes at once.
const PROBE_TIME: Duration = Duration::from_millis(500);

pub(crate) struct Atspi {
    pub runtime: Runtime,
    /// Gives the address that the display publishes, if any.
    published_address: Box<dyn Fn() -> Option<String> + Send + Sync>,
    pub(super) pulse: Arc<Pulse>,
    /// Locked while the bus is joined, so that this happens once.
    bus: tokio::sync::Mutex<Option<Arc<Bus>>>,
}

impl Atspi {
    /// The bus is joined when it is first needed.
    pub fn new(
        published_address: impl Fn() -> Option<String> + Send + Sync + 'static,
        pulse: Arc<Pulse>,
    ) -> Result<Self> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).thread_name("atspi").enable_all().build().map_err(Error::internal)?;
        Ok(Self { runtime, published_address: Box::new(published_address), pulse, bus: tokio::sync::Mutex::new(None) })
    }

    async fn bus(&self) -> Result<Arc<Bus>> {
        let mut slot = self.bus.lock().await;
        if let Some(bus) = &*slot
            && !bus.is_closed()
        {
            return Ok(bus.clone());
        }
        let bus = Bus::find((self.published_address)(), &self.pulse).await?;
        Ok(slot.insert(Arc::new(bus)).clone())
    }

    /// Runs calls until the deadline. `gone` is the error for an app that has ended.
    pub(super) fn run<T>(
        &self,
        deadline: Deadline,
        gone: impl FnOnce() -> Error,
        work: impl AsyncFnOnce(&Bus) -> CallResult<T>,
    ) -> Result<T> {
        let work = async { work(&*self.bus().await?).await };
        match self.runtime.block_on(async { tokio::time::timeout_at(deadline.instant().into(), work).await }) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(CallError::Failed(error))) => Err(*error),
            Ok(Err(CallError::Gone)) => Err(gone()),
            Err(_elapsed) => Err(unresponsive()),
        }
    }

    /// Runs calls on one element.
    pub(super) fn run_on<T>(
        &self,
        node: &NodeId,
        deadline: Deadline,
        work: impl AsyncFnOnce(Object) -> CallResult<T>,
    ) -> Result<T> {
        self.run(deadline, element_gone, async |bus| {
            let app = bus.app(ids::split(node).0).await?;
            let object = Object::open(&app, node).await?.ok_or_else(element_gone)?;
            work(object).await
        })
    }

    pub fn join(&self, deadline: Deadline) -> Result<()> {
        self.run(deadline, element_gone, async |_| Ok(())).map_err(|error| match error.code {
            Code::AppUnresponsive => no_bus("it does not answer"),
            _ => error,
        })
    }

    /// The processes that are on the bus.
    pub fn processes(&self, deadline: Deadline) -> Result<Vec<u32>> {
        self.run(deadline, element_gone, async |bus| {
            Ok(bus.registered().await?.into_iter().map(|(_, pid)| pid).collect())
        })
    }

    /// The processes on the bus that the system does not let offhand call, each with the error. A hung one is left out.
    pub fn forbidden_processes(&self, deadline: Deadline) -> Result<Vec<(u32, Error)>> {
        self.run(deadline, element_gone, async |bus| {
            let refusal = async |(name, pid): (String, u32)| match timeout(PROBE_TIME, bus.app(&name)).await {
                Ok(Err(CallError::Failed(error))) if error.code == Code::PermissionDenied => Some((pid, *error)),
                _ => None,
            };
            Ok(join_all(bus.registered().await?.into_iter().map(refusal)).await.into_iter().flatten().collect())
        })
    }

    /// The toolkit of a process, whether or not it is on the bus.
    pub fn toolkit(&self, pid: u32, deadline: Deadline) -> &'static Toolkit {
        let told =
            self.run(deadline, element_gone, async |bus| Ok(bus.apps_of(pid).await?.first().map(|app| app.toolkit)));
        told.or_log("ask an app for its toolkit").flatten().unwrap_or_else(|| toolkits::of_process(pid))
    }

    /// Returns once the app's main loop has gone round, and its events so far have come. One that is not on the bus, or
    /// has ended, is not waited for.
    pub fn ping(&self, pid: u32, deadline: Deadline) -> Result<()> {
        let answered = self.run(deadline, element_gone, async |bus| {
            for app in bus.apps_of(pid).await? {
                Object::root(&app).role().await?;
                app.flush_events().await?;
            }
            Ok(())
        });
        match answered {
            Err(error) if error.code != Code::AppUnresponsive => {
                tracing::debug!(pid, "not waiting for an app that cannot be pinged: {error}");
                Ok(())
            }
            answered => answered,
        }
    }

    /// Reads the desktop's accessibility switch, after setting it if asked.
    pub fn switch(&self, turn_on: bool, deadline: Deadline) -> Result<bool> {
        self.run(deadline.at_most(SWITCH_TIME), bus::no_launcher, async |_| bus::switch(turn_on).await)
    }
}
