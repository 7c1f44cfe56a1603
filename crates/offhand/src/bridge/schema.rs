//! The commands, replies and errors as JSON Schema, from which the libraries' types are generated.

use std::any::TypeId;
use std::path::PathBuf;

use clap::{Arg, ArgAction};
use offhand_core::{Error, Role};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::catalog;
use crate::commands::definition::Entry;

pub(crate) fn api_schema() -> Value {
    let mut replies = SchemaSettings::default().for_serialize().into_generator();
    let commands: Vec<Value> = catalog::entries().map(|entry| command(entry, &mut replies)).collect();
    replies.subschema_for::<Error>();
    let roles: Vec<&str> = Role::ALL.iter().map(|role| role.name()).collect();
    json!({"commands": commands, "roles": roles, "$defs": replies.definitions()})
}

fn command(entry: &Entry, replies: &mut SchemaGenerator) -> Value {
    let schema = (entry.schema)();
    let grammar = (entry.define)(clap::Command::new(entry.name));
    let mut arguments: Map<String, Value> = schema["properties"].as_object().cloned().unwrap_or_default();
    // The schema is that of an MCP tool, which leaves out some of what the command line has.
    for flag in grammar.get_arguments().filter(|arg| !arg.is_positional()) {
        arguments.entry(flag.get_id().as_str()).or_insert_with(|| flag_schema(flag));
    }
    arguments.shift_remove("stdin");
    for path in grammar.get_arguments().filter(|arg| arg.get_value_parser().type_id() == TypeId::of::<PathBuf>()) {
        if let Some(argument) = arguments.get_mut(path.get_id().as_str()) {
            let text = if argument.get("items").is_some() { &mut argument["items"] } else { argument };
            text["format"] = "path".into();
        }
    }
    let positional: Vec<&str> = grammar.get_positionals().map(|arg| arg.get_id().as_str()).collect();
    json!({
        "name": entry.name,
        "description": schema["description"],
        "arguments": arguments,
        "required": schema.get("required").unwrap_or(&json!([])),
        "positional": positional,
        "$defs": schema.get("$defs").unwrap_or(&json!({})),
        "reply": (entry.reply_schema)(replies),
    })
}

fn flag_schema(flag: &Arg) -> Value {
    let parsed = flag.get_value_parser().type_id();
    let integers =
        [TypeId::of::<usize>(), TypeId::of::<u8>(), TypeId::of::<u16>(), TypeId::of::<u32>(), TypeId::of::<u64>()];
    let choices: Vec<String> = flag.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    let one = if !flag.get_action().takes_values() {
        json!({"type": "boolean"})
    } else if integers.iter().any(|integer| parsed == *integer) {
        json!({"type": "integer"})
    } else if choices.is_empty() {
        json!({"type": "string"})
    } else {
        json!({"enum": choices})
    };
    let is_list = matches!(flag.get_action(), ArgAction::Append);
    let mut schema = if is_list { json!({"type": "array", "items": one}) } else { one };
    schema["description"] = flag.get_help().map(ToString::to_string).into();
    schema
}
