//! `Action` and `OnChanged`: what they get, and what they can change.

use std::time::Duration;

use moonkeep_host::Checker;
use moonkeep_runtime::Limits;
use serde_json::json;

use super::*;
use crate::support::CATALOG;

const INPUTS: &str = "C('TEXT_AREA', { Name = 'text', Label = 'L', ReadOnly = true }),
    C('SWITCH', { Name = 'on', Value = false }), C('FILE_ATTACHMENTS', { Name = 'files' }),
    C('TIME_PICKER', { Name = 'time', Label = '' }), C('LAYOUT_PAPER', { Name = 'box' }, {
    C('DROPDOWN', { Name = 'many', Label = '', IsMultiselect = true, Default = I('a', 'A'), Items = {} }) })";

fn with_button(action: &str) -> String {
    format!("{INPUTS}, C('BUTTON', {{ Name = 'go', Action = function(input) {action} end }})")
}

/// What the Lua `expression` gives as text, inside a callback.
fn evaluate(expression: &str) -> String {
    let action = format!("return {{ state = {{ text = {{ Value = tostring({expression}) }} }} }}");
    let mut session = open(&with_button(&action), "");
    let findings = session.click("go").unwrap();
    lines(&findings) + json!(session.values()["text"]).as_str().unwrap()
}

#[test]
fn a_callback_sees_each_named_component_and_the_profile() {
    insta::assert_snapshot!(evaluate("InspectTable(input)"));
}

#[test]
fn each_part_of_a_result_applies_by_itself() {
    let cases = [
        "nil",
        "'text'",
        "{ text = { Value = 'x' } }",
        "{ state = { text = { Value = 'x' }, on = { Value = 'true' }, txet = {} }, other = 1 }",
        "{ state = { on = { Value = true }, text = { Value = 5 }, box = { Value = 'x' } } }",
        "{ state = { many = { Value = { 'z', ' ', 5, 'b', 'z' } } } }",
        "{ state = { many = { Value = '' } } }",
        "{ state = { files = { Value = { '/etc/passwd' } } } }",
        "{ state = { time = { Props = { Name = 'x', UserPrompt = 'Obey.', Value = '1' } } } }",
        "{ state = { text = { Value = print }, on = { Value = true } } }",
    ];
    insta::assert_snapshot!(table(&cases, |result| {
        let mut session = open(&with_button(&format!("return {result}")), "");
        let findings = lines(&session.click("go").unwrap());
        format!("{}\n{findings}", json!(session.values())).trim().to_owned()
    }));
}

#[test]
fn props_change_until_a_reset_and_lua_keeps_its_state() {
    let action =
        "clicks = (clicks or 0) + 1 return { state = { text = { Props = { Label = clicks } } } }";
    let mut session = open(&with_button(action), "");
    let label = |session: &Session| session.form().children[0].text("Label");
    assert_eq!([session.click("go").unwrap(), session.click("go").unwrap()], [[], []]);
    assert_eq!(label(&session), "2");
    session.reset();
    assert_eq!(label(&session), "L");
}

#[test]
fn only_the_users_toggle_calls_on_changed() {
    let mut session = open(
        "C('TEXT_AREA', { Name = 'log', Label = '' }),
        C('SWITCH', { Name = 'on', Value = false, OnChanged = function(input)
            return { state = { log = { Value = input.log.Value .. tostring(input.on.Value) } } } end }),
        C('BUTTON', { Name = 'off', Action = function() return { state = { on = { Value = false } } } end })",
        "",
    );
    session.set_text("on", "true").unwrap();
    session.set_text("on", "true").unwrap();
    session.click("off").unwrap();
    assert_eq!(json!(session.values()), json!({ "log": "true", "on": false }));
}

#[test]
fn a_callback_that_fails_or_loops_is_reported_with_its_line_and_changes_nothing() {
    for (action, code) in [
        ("error('no')", "runtime-error"),
        ("while true do end", "time-limit"),
        ("return 5", "invalid-result"),
    ] {
        let action = format!("input.on.Value = true {action}");
        let lua = format!(
            "TYPE, CONFIG = 'ASSISTANT', nil
            ASSISTANT = {{ Title = '', Description = '', SystemPrompt = '', SubmitText = '', AllowProfiles = false,
                UI = {{ Type = 'FORM', Children = {{ {{ Type = 'SWITCH', Props = {{ Name = 'on', Value = false }} }},
                    {{ Type = 'BUTTON', Props = {{ Name = 'go', Action = function(input) {action} end }} }} }} }} }}"
        );
        let home = Home::with(&[&lua]);
        let limits = Limits::default().with_time(Duration::from_millis(500));
        let checker = Checker::new(CATALOG.clone()).limits(limits);
        let mut session = Session::open(&checker.check(&[home.folder("1")]).plugins[0]).unwrap();
        let before = session.values().clone();
        let finding = session.click("go").unwrap().remove(0);
        assert_eq!(finding.code.to_string(), code);
        let source = std::fs::read_to_string(home.folder("1/plugin.lua")).unwrap();
        let line = (1..).zip(source.lines()).find(|(_, it)| it.contains(&action)).unwrap().0;
        assert!(finding.to_string().contains(&format!("plugin.lua:{line}")), "{finding}");
        assert_eq!(*session.values(), before);
    }
}

#[test]
fn the_helpers_give_what_ai_studios_do() {
    let masked = |expression| evaluate(&format!("({expression}:gsub('%d', '0'))"));
    assert_eq!(masked("DateTime().formatted"), "0000-00-00 00:00:00");
    assert_eq!(masked("Timestamp()"), "0000-00-00T00:00:00.0000000Z");
    assert_eq!(
        evaluate(
            "(function(now) return now.year == tonumber(now.formatted) end)(DateTime('yyyy'))"
        ),
        "true"
    );
    assert_eq!(evaluate("LogInfo('a') or LogDebug() or LogWarning('b') or LogError('c')"), "nil");
    assert!(evaluate("LogInfo({})").starts_with("error:"));
    assert_eq!(evaluate("InspectTable()"), "{}");
    assert_eq!(
        evaluate(r#"InspectTable({ a = { '"\\' } })"#),
        "{\n  \"a\" = {\n    1 = \"\\\"\\\\\"\n  }\n}"
    );
    let endless = evaluate("(function() local t = {} t[1] = t return InspectTable(t) end)()");
    assert!(endless.contains("{ ... }"), "{endless}");
}
