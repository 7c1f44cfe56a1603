//! The same tools for an agent framework that does not speak MCP. Its calls are confined like those of an MCP client.

use offhand_core::{Error, Result};
use rmcp::model::Tool;
use serde_json::{Value, json};

use super::server::INSTRUCTIONS;
use super::{images, tools};
use crate::ipc::link::Link;
use crate::ipc::options::Options;

/// The tools, and what a model has to be told about all of them.
pub(crate) fn definitions() -> Value {
    let tools: Vec<Value> = tools::list(true).iter().map(definition).collect();
    json!({"instructions": INSTRUCTIONS, "tools": tools})
}

fn definition(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "input_schema": tool.input_schema})
}

/// Runs a tool. A failure is a result too, since it is for the model to read.
pub(crate) fn call(name: &str, arguments: Value, link: &Link) -> Value {
    try_call(name, arguments, link).unwrap_or_else(|error| json!({"text": error.to_string(), "is_error": true}))
}

fn try_call(name: &str, arguments: Value, link: &Link) -> Result<Value> {
    // Some models' arguments come as JSON in a string.
    let arguments = match arguments {
        Value::String(text) if text.trim().is_empty() => Ok(Default::default()),
        Value::String(text) => serde_json::from_str(&text),
        other => serde_json::from_value(other),
    };
    let arguments = arguments.map_err(|_| Error::invalid("the arguments are no JSON object", "send them as one"))?;
    let tools::Call { entry, args, options } = tools::read_call(name, arguments)?;
    let options = Options { profile: link.options.profile.clone(), ..options };
    let outcome = (entry.call)(args, &Link { options, is_confined: true, ..*link })?;
    if let Some(error) = outcome.error {
        return Ok(json!({"text": format!("{}{error}", outcome.text), "is_error": true}));
    }
    let image = outcome.picture.as_deref().map(images::content).transpose()?;
    Ok(json!({"text": outcome.text.trim_end(), "is_error": false, "image": image}))
}
