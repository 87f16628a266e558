//! Which tools of a plugin are served, and what is said about the others.

use moonkeep_tools::Toolbox;
use serde_json::json;

use crate::{call, chat, home, offered};

fn findings(toolbox: &Toolbox) -> String {
    let root = toolbox.host().home().root().join("plugins").join("").display().to_string();
    let line = |it: &moonkeep_value::Finding| format!("{}[{}] {it}\n", it.severity, it.code);
    toolbox
        .host()
        .findings()
        .iter()
        .map(line)
        .collect::<String>()
        .replace(&root, "")
        .replace(r"\plugin.lua", "/plugin.lua")
}

#[test]
fn every_published_schema_has_an_object_root_and_real_arrays() {
    let (_home, toolbox) = home(&["TOOLS = {
        { Id = 'empty', Description = 'd', Run = echo, Parameters = { type = 'object', properties = {}, required = {} } },
        { Id = 'none', Description = 'd', Run = echo },
        { Id = 'text', Description = 'd', Run = echo, Parameters = { type = 'string' } },
    }"]);
    let schemas: Vec<_> =
        toolbox.list(&chat()).unwrap().into_iter().map(|it| it.parameters).collect();
    let expected = json!([
        { "type": "object", "properties": {}, "required": [] },
        { "type": "object", "properties": {} },
        null,
    ]);
    assert_eq!(json!(schemas), expected);
    assert_eq!(offered(&toolbox, &chat()), ["empty", "none"]);
    insta::assert_snapshot!(findings(&toolbox), @r#"error[invalid-schema] p1/plugin.lua:5:68: `TOOLS[3].Parameters` must be the schema of an object; write `{ type = "object", properties = { … } }`"#);
    assert!(call(&toolbox, &chat(), "text", json!({})).starts_with("INVALID_TOOL"));
}

#[test]
fn offered_names_are_unique_short_and_plain() {
    let (_home, toolbox) = home(&[
        "TOOLS = { { Id = 'search', Description = 'd', Run = function() return 1 end } }",
        "TOOLS = {
            { Id = 'search', Description = 'd', Run = echo },
            { Id = 'files.read', Description = 'd', Run = echo },
            { Id = ('x'):rep(80), Description = 'd', Run = echo },
            { Id = 'fine', Description = 'd', Run = echo },
            { Id = 'fine', Description = 'd', Run = echo },
            { Id = 'joiner', Description = 'd', Run = echo, Collection = 'search' },
        }",
    ]);
    assert_eq!(offered(&toolbox, &chat()), ["fine", "search"]);
    assert_eq!(call(&toolbox, &chat(), "search", json!({})), "1");
    insta::assert_snapshot!(findings(&toolbox));
}

#[test]
fn one_run_reports_every_slip_and_serves_the_rest() {
    let (_home, toolbox) = home(&[
        "PERMISSIONS = { 'shell', 'network' }
        TOOLS = {
            { Id = 'a', Description = 'd', run = echo },
            { Id = 'b', Run = echo, MinimumConfidense = 'HIGH' },
            { Id = 'c', Description = 'd', Run = echo, Settings = { key = { Secret = true, Default = 'x' } } },
            { Id = 'd', Description = 'd', Run = echo, Parameters = { properties = { n = 'integer' } } },
            { Id = 'e', Description = 'd', Run = echo, Parameters = { properties = { n = { type = 'int', required = true } } } },
            { Id = 'f', Description = 'd', Run = echo, Parameters = { properties = { n = { minimum = 1, default = 0 } } } },
            { Id = 'g', Description = 'd', Run = echo, Parameters = { properties = { name = { multipleOf = 2, descripton = '' } }, required = { 'nme' } } },
            'h',
        }",
        "TOOLS = { Id = 'i', Description = 'd', Run = echo }",
        "Tools = {}",
    ]);
    assert_eq!(offered(&toolbox, &chat()), ["g"]);
    insta::assert_snapshot!(findings(&toolbox));
}

#[test]
fn a_tool_of_the_apps_own_needs_a_plain_name_too() {
    let schema = serde_json::json!({});
    let error =
        moonkeep_tools::Builtin::new("files.read", "d", &schema, |_, it| Ok(it)).unwrap_err();
    assert!(error.to_string().contains("`files.read` cannot be a name here"), "{error}");
}
