//! Commands as tools: flat schemas that every client takes, and arguments as models really send them.

use offhand_core::{Error, Result, quote};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::behaviour::{ArgumentKind, Class, Purpose, Scope};
use crate::catalog;
use crate::commands::definition::Entry;
use crate::ipc::options::{Options, parse_duration};
use crate::text::names;

/// Gemini CLI adds this to every tool's schema, for its own scheduler, and sends it on. Calls keep their order anyway.
const WAIT_FOR_PREVIOUS: &str = "wait_for_previous";

fn entries() -> impl Iterator<Item = &'static Entry> {
    catalog::entries().filter(|entry| entry.behaviour.is_tool)
}

/// One property with a plain type: no reference, union, null or format.
fn flatten(property: &Value, definitions: &Value) -> Value {
    let choice = property["anyOf"].get(0).unwrap_or(property);
    let name = choice["$ref"].as_str().and_then(|path| path.rsplit('/').next());
    let inner = name.map_or(choice, |name| &definitions[name]);
    let documented = inner["oneOf"].as_array().map(|all| all.iter().map(|one| one["const"].clone()).collect());
    let mut flat = match documented.or(inner.get("enum").cloned()) {
        Some(values) => json!({"type": "string", "enum": values}),
        None => json!({"type": inner["type"].get(0).unwrap_or(&inner["type"])}),
    };
    if flat["type"] == "array" {
        flat["items"] = json!({"type": "string"});
    }
    if let Some(description) = property["description"].as_str() {
        // The server's instructions explain targets once for all tools.
        let description = if description.starts_with("A ref such as") { "A ref or selector" } else { description };
        flat["description"] = description.replace(" --", " ").into();
    }
    flat
}

/// The options of every command that suit this one, as properties. The server's instructions describe them once for
/// all tools.
fn shared_options(entry: &Entry) -> JsonObject {
    let behaviour = entry.behaviour;
    let mut options = JsonObject::new();
    let mut add = |name: &str, kind: &str| {
        options.insert(name.to_owned(), json!({"type": kind}));
    };
    if behaviour.scope == Scope::Current {
        add("app", "string");
        add("window", "string");
    }
    if behaviour.class != Class::Manage {
        add("timeout", "string");
    }
    if behaviour.acts() && behaviour.scope != Scope::NewWindow {
        add("foreground", "boolean");
    }
    if behaviour.acts() {
        add("confirm", "boolean");
    }
    options
}

/// A tool's own arguments from its command's full schema, and the shared options.
fn properties(entry: &Entry, full: &Value) -> JsonObject {
    let own = full["properties"].as_object().into_iter().flatten();
    let mut properties: JsonObject =
        own.map(|(name, property)| (name.clone(), flatten(property, &full["$defs"]))).collect();
    properties.extend(shared_options(entry));
    properties
}

fn tool(entry: &Entry, images: bool) -> Tool {
    let full = (entry.schema)();
    let mut schema = JsonObject::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties(entry, &full).into());
    if let Some(required) = full.get("required") {
        schema.insert("required".into(), required.clone());
    }

    let mut description = full["description"].as_str().unwrap_or_default().to_owned();
    if entry.behaviour.purpose == Purpose::Shows && !images {
        description.push_str(". It is saved for the person, not shown to you");
    }
    let acts = entry.behaviour.acts();
    Tool::new(entry.name, description, schema)
        .with_annotations(ToolAnnotations::new().read_only(!acts).destructive(acts))
}

/// `images` says whether the client is sent pictures.
pub(crate) fn list(images: bool) -> Vec<Tool> {
    entries().map(|entry| tool(entry, images)).collect()
}

/// A value as its schema wants it, if it can be read so.
fn coerce(value: Value, kind: &str) -> Option<Value> {
    let text = |value: Value| match value {
        Value::String(text) => Some(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    match (kind, value) {
        // A point, as in `at: [10, 20]`.
        ("string", Value::Array(parts)) if parts.iter().all(Value::is_number) => {
            Some(parts.into_iter().filter_map(text).collect::<Vec<_>>().join(",").into())
        }
        ("string", value) => text(value).map(Value::from),
        ("boolean", value) => text(value)?.trim().to_lowercase().parse::<bool>().ok().map(Value::from),
        ("integer", value) => {
            let number: f64 = text(value)?.trim().parse().ok()?;
            let is_whole = number.fract() == 0.0 && (0.0..1e15).contains(&number);
            if is_whole { Some((number as u64).into()) } else { None }
        }
        ("array", Value::Array(items)) => items.into_iter().map(|item| text(item).map(Value::from)).collect(),
        // Pairs, as in `fields: {"Name": "Ada"}`.
        ("array", Value::Object(pairs)) => {
            coerce(pairs.into_iter().flat_map(|(name, value)| [Value::from(name), value]).collect(), kind)
        }
        ("array", value) => match serde_json::from_str(&text(value.clone())?) {
            Ok(items @ Value::Array(_)) => coerce(items, kind),
            _ => coerce(json!([value]), kind),
        },
        _ => None,
    }
}

/// A call of a tool, as a command.
pub(crate) struct Call {
    pub entry: &'static Entry,
    pub args: Value,
    pub options: Options,
}

/// Only what a schema lists gets through.
pub(crate) fn read_call(tool: &str, arguments: JsonObject) -> Result<Call> {
    let Some(entry) = entries().find(|entry| entry.name == tool) else {
        let hint = "see the list of tools; `run` reaches the other commands";
        return Err(Error::invalid(format!("there is no tool {}", quote(tool)), hint));
    };
    let properties = properties(entry, &(entry.schema)());
    let shared = shared_options(entry);

    let mut args = JsonObject::new();
    let mut options = Options::default();
    for (name, value) in arguments.into_iter().filter(|(name, _)| name != WAIT_FOR_PREVIOUS) {
        let Some(kind) = properties.get(&name).and_then(|property| property["type"].as_str()) else {
            return Err(unknown_argument(tool, &name, &properties));
        };
        // Some clients fill in every argument, and leave the unwanted ones empty.
        let may_be_empty = matches!(entry.behaviour.kind_of(&name), ArgumentKind::TypedText | ArgumentKind::Value);
        if value.is_null() || (value == "" && !may_be_empty) {
            continue;
        }
        let Some(value) = coerce(value, kind) else {
            let wanted = if kind == "integer" { "whole number from 0" } else { kind };
            return Err(Error::invalid(format!("{name} is no {wanted}"), format!("send it as a {wanted}")));
        };
        if shared.contains_key(&name) {
            set_option(&mut options, &name, &value)?;
        } else {
            args.insert(name, value);
        }
    }
    Ok(Call { entry, args: args.into(), options })
}

fn unknown_argument(tool: &str, name: &str, properties: &JsonObject) -> Error {
    let known = || properties.keys().map(String::as_str);
    let near = names::nearest(name, known(), |known| (*known).to_owned());
    let listed = if near.is_empty() { known().collect() } else { near };
    Error::invalid(format!("{tool} has no argument {}", quote(name)), format!("it takes {}", listed.join(", ")))
}

/// `name` is one of [`shared_options`].
fn set_option(options: &mut Options, name: &str, value: &Value) -> Result<()> {
    let text = value.as_str().unwrap_or_default();
    match name {
        "app" => options.app = Some(text.to_owned()),
        "window" => options.window = Some(text.to_owned()),
        "foreground" => options.foreground = *value == true,
        "confirm" => options.confirm = *value == true,
        _ => {
            let timeout = parse_duration(text).map_err(|hint| Error::invalid("timeout is no time", hint))?;
            options.timeout = Some(timeout);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_list_is_small_and_flat() {
        let tools = list(true);
        let text = serde_json::to_string(&tools).unwrap();
        let advice = "the most is 20 in 14,000; shorten a description, or set `is_tool: false`";
        assert!(tools.len() <= 20 && text.len() < 14_000, "{} tools in {} bytes: {advice}", tools.len(), text.len());
        for banned in ["$ref", "$defs", "$schema", "anyOf", "oneOf", "allOf", "\"format\"", "null"] {
            assert!(!text.contains(banned), "{banned} in {text}");
        }
    }

    #[test]
    fn what_is_not_in_a_schema_cannot_be_reached() {
        for (tool, argument) in
            [("doctor", "fix"), ("type", "stdin"), ("launch", "env"), ("run", "each"), ("click", "desktop")]
        {
            assert!(
                read_call(tool, JsonObject::from_iter([(argument.into(), "true".into())])).is_err(),
                "{tool} {argument}"
            );
        }
        assert!(read_call("status", JsonObject::new()).is_err() && read_call("stop", JsonObject::new()).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_value_sent_as_a_string_reads_the_same(flag: bool, number in 0_u32.., list in prop::collection::vec(".{0,5}", 0..4)) {
            for (value, kind) in [(json!(flag), "boolean"), (json!(number), "integer"), (json!(list), "array")] {
                prop_assert_eq!(coerce(value.to_string().into(), kind), Some(value.clone()));
                prop_assert_eq!(coerce(value.clone(), kind), Some(value));
            }
        }
    }
}
