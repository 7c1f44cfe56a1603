//! The private desktops that rows are spread over. They end with the run, however that ends.

use std::process::{Child, Stdio};

use offhand_core::{Error, Result};

use crate::Client;
use crate::client::unique_name;
use crate::system::{self, desktop};

/// A private desktop for as long as this lives.
pub(super) struct Job {
    pub client: Client,
    /// Stops the desktop once its input closes, which the system sees to even after a kill.
    keeper: Child,
}

impl Job {
    pub fn start(like: &Client) -> Result<Self> {
        let name = format!("job-{}", &unique_name()[..8]);
        let mut keeper = like.program();
        keeper.args(["keeper", &name]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let keeper = system::in_own_group(&mut keeper).spawn().map_err(Error::internal)?;
        let job = Self { client: like.twin_on(&name), keeper };
        desktop::start(&name, desktop::SIZE, false).map(|_| job)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.keeper.wait();
    }
}

/// The keeper's side.
pub(crate) fn keep(name: &str) -> Result<()> {
    let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
    desktop::stop(name)
}
