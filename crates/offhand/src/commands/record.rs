//! `record`: the steps that a client takes, as a flow.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use offhand_core::{Error, Result, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::Behaviour;
use crate::context::Context;
use crate::ipc::link::Link;
use crate::recording::program::{self, Language};
use crate::text::flow_format::{HEADING, settings};
use crate::{demonstration, files};

/// What to do with a recording.
#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RecordOp {
    #[default]
    Start,
    Show,
    Stop,
}

/// Record the steps that you take, and write them as a flow that `run` replays
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Record {
    /// Begin, give the flow so far, or end and give it
    #[arg(value_enum)]
    pub op: RecordOp,
    /// With start, record what the person does in the app that --app names, once they agree
    #[arg(long)]
    pub person: bool,
    /// With stop, write the flow to this file instead of printing it; a .py or .ts file gets a script
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// With stop, write ${NAME} where a step has exactly this value
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// The client has the flow safe, so the service may let go of it.
    #[arg(skip)]
    #[schemars(skip)]
    kept: bool,
}

impl Record {
    /// Begins a recording.
    pub fn start() -> Self {
        Self::default()
    }

    /// Ends it, and gives the flow.
    pub fn stop() -> Self {
        Self { op: RecordOp::Stop, ..Self::default() }
    }
}

/// The reply to [`Record`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Recorded {
    /// After `stop`, the flow.
    pub flow: Option<String>,
    /// The same as a script, for a file that ends in `.py`, `.ts` or `.mts`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// How many steps it has.
    pub steps: usize,
    /// The file that it was written to.
    pub path: Option<PathBuf>,
}

impl Define for Record {
    const BEHAVIOUR: Behaviour = Behaviour { is_tool: false, ..Behaviour::LOOK };
    const EXAMPLES: &[&str] = &[
        "record start",
        "record start --person --app homebank",
        "record stop -o order.flow",
        "record stop -o order.flow --set name=Ada",
        "record stop -o order.py --set name=Ada",
    ];

    fn check(&self) -> Result<()> {
        if self.op == RecordOp::Start && (self.output.is_some() || !self.set.is_empty()) {
            return Err(Error::invalid("a recording is written when it stops", "give -o and --set to `record stop`"));
        }
        if self.output.as_deref().and_then(Path::file_name).is_some_and(|name| name == "offhand.py") {
            let hint = "the recording goes on; stop it with another file";
            return Err(Error::invalid("a script called offhand.py would import itself", hint));
        }
        if self.op != RecordOp::Start && self.person {
            return Err(Error::invalid("--person belongs to the start of a recording", "leave it out"));
        }
        settings(&self.set)?;
        Ok(())
    }

    fn confine(&mut self) -> Result<()> {
        self.output = self.output.as_deref().map(files::in_output_folder).transpose()?;
        Ok(())
    }

    /// The recording ends only once its file is written, so that a bad path loses nothing.
    fn call(self, link: &Link) -> Result<Recorded> {
        let reply = self.send(link)?;
        let Some(flow) = &reply.flow else { return Ok(reply) };
        if let Some(path) = &self.output {
            // People go on to edit a script, so none is replaced.
            let is_recorded = |path: &Path| reply.script.is_none() && files::is_marked(path, HEADING);
            let text = reply.script.as_ref().unwrap_or(flow);
            let free = files::check_free(path, "", is_recorded);
            free.and_then(|()| files::write(path, text.as_bytes(), !link.is_confined)).map_err(|mut error| {
                error.hint = "the recording goes on; stop it with another file".into();
                error
            })?;
        }
        if self.op == RecordOp::Stop {
            Self { kept: true, ..Self::stop() }.send(link)?;
        }
        Ok(Recorded { path: self.output.map(|path| std::path::absolute(&path).unwrap_or(path)), ..reply })
    }

    fn run(&self, cx: &Context) -> Result<Recorded> {
        match self.op {
            RecordOp::Start if self.person => demonstration::start(cx)?,
            RecordOp::Start => demonstration::check_none(cx).and_then(|()| cx.recorder.start())?,
            RecordOp::Stop if self.kept => {
                demonstration::end(cx);
                cx.recorder.end();
            }
            RecordOp::Show | RecordOp::Stop => {
                let flow = demonstration::as_own(cx, || cx.recorder.flow(&settings(&self.set)?))?;
                let language = self.output.as_deref().and_then(Language::of_file);
                let script = language.map(|language| program::write(&flow, language));
                return Ok(Recorded { flow: Some(flow.text), script, steps: flow.steps, path: None });
            }
        }
        Ok(Recorded::default())
    }
}

impl Display for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(flow) = &self.flow else { return writeln!(f, "recording; end it with `record stop -o FILE`") };
        // With a file or without, what is printed is a flow too.
        f.write_str(self.script.as_ref().unwrap_or(flow))?;
        if let Some(path) = &self.path {
            writeln!(f, "# {} steps, in {}", self.steps, quote(&path.to_string_lossy()))?;
        }
        Ok(())
    }
}
