//! The usable assistants, as MCP's prompts.

use std::collections::BTreeMap;

use moonkeep_ai_studio::assistant::{
    self, Body, Component, ComponentType, Definition, Form, Session, Usability, usability,
};
use moonkeep_ai_studio::plugins::Assistant;
use moonkeep_host::{Host, Plugin};
use rmcp::ErrorData;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};
use serde_json::Value as Json;

pub(super) fn list(host: &Host) -> Vec<Prompt> {
    let prompts = usable(host).into_iter().filter_map(|(name, plugin)| {
        let (definition, form) = form_of(&plugin)?;
        let arguments = inputs(form).map(|(name, input)| {
            PromptArgument::new(name).with_description(describe(input)).with_required(false)
        });
        Some(
            Prompt::new(name, Some(&definition.description), Some(arguments.collect()))
                .with_title(&definition.title),
        )
    });
    prompts.collect()
}

/// MCP has no system role, so the system prompt is a message of its own before the user's.
pub(super) fn get(
    host: &Host,
    name: &str,
    arguments: &JsonObject,
) -> Result<GetPromptResult, ErrorData> {
    let invalid = |message: String| ErrorData::invalid_params(message, None);
    let refusal = |error: assistant::Error| invalid(format!("{error}; {}", error.hint()));
    let plugin = usable(host).remove(name).ok_or_else(|| {
        invalid(format!("no usable assistant is called {name:?}; it may have lost its approval"))
    })?;
    let mut session = Session::open(&plugin).map_err(refusal)?;
    let known = Vec::from_iter(inputs(session.form()).map(|(name, _)| name.to_owned()));
    if let Some(unknown) = arguments.keys().find(|it| !known.contains(it)) {
        return Err(invalid(format!(
            "the assistant has no argument {unknown:?}; it has {known:?}"
        )));
    }
    let mut findings = Vec::new();
    for name in &known {
        // Clients send an empty string for a field that the user has left alone.
        let text = match arguments.get(name) {
            None | Some(Json::Null) => continue,
            Some(Json::String(text)) if text.is_empty() => continue,
            Some(Json::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        };
        findings.extend(session.set_text(name, &text).map_err(refusal)?);
    }
    let mut request = session.request();
    findings.append(&mut request.findings);
    crate::output::warn(&findings);
    Ok(GetPromptResult::new(
        [request.system, request.prompt]
            .map(|text| PromptMessage::new_text(Role::User, text))
            .into(),
    ))
}

/// The forms that may be used now, by the name of their prompt. No audit is known here.
fn usable(host: &Host) -> BTreeMap<String, Plugin> {
    let mut prompts = BTreeMap::new();
    // The organization's come first, so that no local plugin takes one of their names.
    for plugin in host.plugins().into_iter().rev() {
        if form_of(&plugin).is_some() && usability(host, &plugin, None) == Usability::Usable {
            let words = plugin.name.as_deref().unwrap_or_default().to_lowercase();
            let mut name = Vec::from_iter(
                words.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()),
            )
            .join("_");
            if let Some(id) = plugin.id.filter(|_| name.is_empty() || prompts.contains_key(&name)) {
                name += &format!("_{id}");
            }
            prompts.insert(name, plugin);
        }
    }
    prompts
}

fn form_of(plugin: &Plugin) -> Option<(&Definition, &Form)> {
    let definition = plugin.content::<Assistant>()?.definition()?;
    if let Body::Form(form) = &definition.body { Some((definition, form)) } else { None }
}

/// Attachments are left out, since an argument is never a path to open.
fn inputs(form: &Form) -> impl Iterator<Item = (&str, &Component)> {
    let inputs = form
        .components()
        .filter(|it| it.is_editable() && it.component_type() != ComponentType::FileAttachments);
    inputs.filter_map(|input| Some((input.name()?, input)))
}

fn describe(input: &Component) -> String {
    let choices = || Vec::from_iter(input.items().into_iter().map(|it| it.value)).join(", ");
    let form = match input.component_type() {
        ComponentType::Switch => "true or false".to_owned(),
        ComponentType::Dropdown if input.flag("IsMultiselect") => {
            format!("a JSON list of any of {}", choices())
        }
        ComponentType::Dropdown => format!("one of {}", choices()),
        ComponentType::WebContentReader | ComponentType::FileContentReader => {
            "the text itself, and not its path or address".to_owned()
        }
        _ => String::new(),
    };
    Vec::from_iter(
        [input.text("Label"), input.text("HelperText"), form]
            .into_iter()
            .filter(|it| !it.is_empty()),
    )
    .join(": ")
}
