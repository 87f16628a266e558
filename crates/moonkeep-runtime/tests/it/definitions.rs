//! What the Lua language server is told about an app's API.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use moonkeep_runtime::{Callback, Class, Doc, HostTable, Object, Sandbox, Source};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::Deserialize;

#[test]
#[expect(dead_code, reason = "only the types of the fields matter")]
fn types_follow_from_the_declarations() {
    struct TextBuffer;
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Event {
        Open,
        Save,
    }
    #[derive(Deserialize)]
    struct Command {
        run: Callback,
        keys: Option<Vec<String>>,
        #[serde(rename = "end")]
        position: (u32, f64),
        options: BTreeMap<String, bool>,
    }
    let class = Class::<TextBuffer>::new("Buffer")
        .doc("An open file.")
        .method("line", |_, _: usize| Ok("text"))
        .doc(
            Doc::new("One line.\n\nThe first has the number 1.").param("number").returns("string"),
        );
    let api = HostTable::new()
        .class(class)
        .value("app.token", "sk-secret")
        .function("app.on", |_: (Event, Callback)| Ok(()))
        .doc(Doc::new("Adds a handler.").param("event").param_as("handler", "fun(buffer: Buffer)"))
        .function("app.ui.show", |_: (Object<TextBuffer>, Option<Command>, serde_json::Value)| {
            Ok(())
        })
        .function("app.quit", |_: bool| Ok(()))
        .function("app.quit", |()| Ok(()));
    assert_snapshot!(api.definitions(), @r#"
    ---@meta

    --- An open file.
    ---@class Buffer
    local Buffer = {}

    --- One line.
    ---
    --- The first has the number 1.
    ---@param number integer
    ---@return string
    function Buffer:line(number) end

    app = {}

    ---@type string
    app.token = nil

    --- Adds a handler.
    ---@param event "open"|"save"|table
    ---@param handler fun(buffer: Buffer)
    ---@return any ...
    function app.on(event, handler) end

    app.ui = {}

    ---@param arg1 Buffer
    ---@param arg2? { run: function, keys?: string[], ["end"]: [integer, number], options: table<string, boolean> }
    ---@param arg3 any
    ---@return any ...
    function app.ui.show(arg1, arg2, arg3) end

    ---@return any ...
    function app.quit() end
    "#);
}

#[test]
#[expect(dead_code, reason = "only the types of the fields matter")]
fn a_type_that_contains_itself_or_refuses_a_value_is_described_in_part() {
    #[derive(Deserialize)]
    struct Tree {
        children: Vec<Tree>,
    }
    let api = HostTable::new().function("f", |_: (Tree, std::net::IpAddr, bool)| Ok(()));
    assert_snapshot!(api.definitions(), @"
    ---@meta

    ---@param arg1 { children: { children: { children: any[] }[] }[] }
    ---@param arg2 string
    ---@param arg3 any
    ---@return any ...
    function f(arg1, arg2, arg3) end
    ");
}

#[test]
fn names_and_descriptions_stay_text() {
    let piece = prop::sample::select(vec![
        "a", "end", " ", "\n", "\r", "@class X", "|", "\"", "\\", "]]", "[[", "--", "1", "ü", "\0",
        "error()",
    ]);
    let text = || prop::collection::vec(piece.clone(), 0..5).prop_map(|pieces| pieces.concat());
    let config =
        Config { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() };
    let verdict = TestRunner::new(config).run(&(text(), text()), |(name, words)| {
        let doc = Doc::new(&words).param_as(&name, &words).returns(&words);
        let class = Class::<()>::new(&name).method(&name, |_, _: u8| Ok(())).doc(doc.clone());
        let api =
            HostTable::new().class(class).function(&format!("app.{name}"), |_: u8| Ok(())).doc(doc);
        let definitions = api.definitions();
        let comments = definitions.lines().filter_map(|line| line.strip_prefix("---"));
        let annotations = comments.filter(|line| line.trim_start().starts_with(['@', '|']));
        prop_assert_eq!(annotations.count(), 6);

        let mut sandbox = Sandbox::builder().build()?;
        sandbox.run(&Source::new("definitions.lua", definitions))?;
        prop_assert_eq!(sandbox.global_names(), ["app"]);
        prop_assert!(sandbox.has_function(moonkeep_runtime::KeyPath::from("app").join(&*name))?);
        Ok(())
    });
    verdict.unwrap_or_else(|failure| panic!("{failure}"));
}
