//! factsd as an Ansible module: one JSON object of arguments in, one line of JSON out.

mod arguments;
mod freeze;
mod freeze_guard;
mod local_facts;
mod subset;
mod survey;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use base64::Engine;
use serde_json::json;

use crate::audit::Exit;
use crate::parse::{Limits, SyntaxError, json};
use crate::sys::read;
use crate::value::{Node, Value};
use arguments::Arguments;

/// The arguments of a call, as JSON.
pub struct Call(Result<Vec<u8>>);

impl Call {
    /// Ansible passes the path of a file. The action plugins pass `--module BASE64`, which needs no upload.
    pub fn recognise(arguments: &[OsString], is_command: fn(&str) -> bool) -> Option<Self> {
        match arguments {
            [_, flag, encoded] if flag == "--module" => {
                let decoded = base64::engine::general_purpose::STANDARD.decode(encoded.as_encoded_bytes());
                Some(Self(decoded.context("the arguments are not base64")))
            }
            [_, file] if !file.to_str().is_some_and(is_command) && Path::new(file).is_file() => {
                Some(Self(read::named(file.as_ref())))
            }
            _ => None,
        }
    }

    pub fn answer(self) -> Result<Exit> {
        let result =
            self.0.and_then(|bytes| dispatch(&bytes)).unwrap_or_else(|error| failure(format!("{error:#}")));
        std::io::stdout().write_all((result.to_json() + "\n").as_bytes())?;
        Ok(if result.get("failed").is_some() { Exit::Findings } else { Exit::Clean })
    }
}

fn dispatch(bytes: &[u8]) -> Result<Node> {
    let text = str::from_utf8(bytes).context("the module's arguments are not UTF-8")?;
    let document = json::parse(text, Limits::default().depth)
        .map_err(|error| SyntaxError::from(error).in_file("the module's arguments", text))?;
    let root = document.root.get("ANSIBLE_MODULE_ARGS").unwrap_or(&document.root);
    if !root.is_map() {
        bail!("the module's arguments are {}, not a JSON object", root.kind());
    }
    let name = root.get("_ansible_module_name").and_then(Node::as_str).unwrap_or("local_facts");
    match name.rsplit('.').next().unwrap_or(name) {
        "local_facts" | "setup" | "factsd" => {
            local_facts::run(&Arguments::new("local_facts", root, local_facts::ARGUMENTS)?)
        }
        "freeze_guard" => Ok(Arguments::new("freeze_guard", root, freeze_guard::ARGUMENTS)
            .and_then(|arguments| freeze_guard::run(&arguments))
            .unwrap_or_else(|error| freeze_guard::undecided(&error))),
        "freeze" => freeze::run(&Arguments::new("freeze", root, freeze::ARGUMENTS)?),
        "survey" => survey::run(&Arguments::new("survey", root, survey::ARGUMENTS)?),
        _ => bail!("factsd has no module `{name}`; name it local_facts, freeze_guard or freeze"),
    }
}

fn failure(message: String) -> Node {
    json!({"changed": false, "failed": true, "msg": message}).into()
}

fn fail(result: &mut Node, message: String) {
    result.set("failed", Value::Bool(true).into());
    result.set("msg", Node::text(message));
}

fn warn(result: &mut Node, warnings: Vec<String>) {
    if !warnings.is_empty() {
        result.set("warnings", json!(warnings).into());
    }
}
