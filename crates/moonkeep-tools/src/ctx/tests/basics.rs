use std::collections::BTreeSet;

use super::*;
use crate::BuiltinError;
use crate::ctx::LUA_DEFINITIONS;
use crate::ctx::rag::{Document, Hit, KnowledgeBase, Section};

/// The names and types that the definitions give a class.
pub(super) fn fields(class: &str) -> Vec<(&'static str, &'static str)> {
    let lines = LUA_DEFINITIONS.lines().skip_while(|line| *line != format!("---@class {class}"));
    let fields = lines.skip(1).map_while(|line| line.strip_prefix("---@field "));
    let words = fields.map(|field| field.split([' ', '(', '<']));
    words.map(|mut it| (it.next().unwrap().trim_end_matches('?'), it.next().unwrap())).collect()
}

/// Asserts that `table` has exactly the fields of `class`.
pub(super) fn assert_is(class: &str, table: &Json) {
    let defined: BTreeSet<_> = fields(class).into_iter().map(|(name, _)| name).collect();
    assert_eq!(defined, table.as_object().unwrap().keys().map(String::as_str).collect());
}

#[test]
fn the_definitions_and_the_manual_describe_the_real_table() {
    fn types(class: &str) -> Json {
        let described = fields(class).into_iter().map(|(name, kind)| match kind {
            "fun" => (name, json!("function")),
            "table" | "string" => (name, json!(kind)),
            class => (name, types(class)),
        });
        described.collect()
    }
    let real = Plugin::with(&[]).run(
        "local function types(table)
            local found = {}
            for name, value in pairs(table) do
                local is_group = type(value) == 'table' and type((select(2, next(value)))) == 'function'
                found[name] = is_group and types(value) or type(value)
            end
            return found
        end
        return types(ctx)",
    );
    assert_eq!(real, types("ToolContext"));

    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tool-context.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    for (group, members) in real.as_object().unwrap() {
        assert!(manual.contains(&format!("`ctx.{group}")), "{group}");
        for name in members.as_object().into_iter().flat_map(|it| it.keys()) {
            assert!(manual.contains(&format!("`{group}.{name}(")), "{group}.{name}");
        }
    }
}

#[test]
fn a_call_knows_its_plugin_and_only_granted_variables() {
    let plugin = Plugin::with(&["env:CARGO_PKG_NAME", "env:MOONKEEP_NOT_SET"]);
    assert_eq!(
        plugin.run("return { ctx.pluginId, ctx.config, ctx.env }"),
        json!([ID, { "Region": "north" }, { "CARGO_PKG_NAME": "moonkeep-tools" }])
    );
    assert_eq!(Plugin::with(&[]).run("return ctx.env"), json!({}));
}

#[test]
fn a_call_that_only_looks_leaves_nothing() {
    let plugin = Plugin::with(&[]);
    let seen = plugin.run(
        "ctx.storage.clear()
        return { ctx.fs.exists('a'), ctx.fs.deleteFile('a'), ctx.fs.listSandboxFiles(),
            ctx.fs.listArtifactFiles(), ctx.storage.list(), ctx.storage.delete('a') }",
    );
    assert_eq!(seen, json!([false, false, [], [], {}, false]));
    assert!(!plugin.data().exists());
}

#[test]
fn the_log_takes_any_value_and_is_bounded() {
    let plugin = Plugin::with(&[]);
    plugin.run(
        "ctx.log('rows', 3, nil, { a = true }, print)
        for _ = 1, 9 do ctx.log(('x'):rep(100000)) end",
    );
    let log = plugin.log.lock().unwrap();
    assert_eq!(log[0], r#"rows 3 nil {"a":true} <not data>"#);
    assert_eq!(log[3..], ["the rest of this call's log is dropped, as it passes 256 KiB"]);
}

#[test]
fn hashes_match_their_published_vectors() {
    let plugin = Plugin::with(&[]);
    for (call, start) in [
        ("sha256('abc')", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
        ("hash('sha384', 'abc')", "cb00753f45a35e8bb5a03d699ac65007"),
        ("hash('sha512', 'abc')", "ddaf35a193617abacc417349ae204131"),
        ("hash('sha1', 'abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"),
        ("hash('md5', 'abc', 'base64')", "kAFQmDzST7DWlj99KOF/cg=="),
        ("hmac('sha256', 'Jefe', 'what do ya want for nothing?')", "5bdcc146bf60754e6a042426"),
    ] {
        let digest = plugin.run(&format!("return ctx.crypto.{call}"));
        assert!(digest.as_str().unwrap().starts_with(start), "{call}: {digest}");
    }
    plugin.fails("ctx.crypto.hash('crc', 'a')", "one of sha256, sha384");
}

#[test]
fn bytes_are_random_and_survive_each_encoding() {
    let plugin = Plugin::with(&[]);
    let seen = plugin.run(
        r"local c, bytes = ctx.crypto, '\251\255'
        assert(c.decode('base64', '+/\r\n8') == bytes and c.decode('hex', 'FBff') == bytes)
        assert(c.decode('base64url', '-_8=') == bytes)
        assert(c.randomBytes(16) ~= c.randomBytes(16) and c.uuid() ~= c.uuid())
        return { c.encode('hex', bytes), c.encode('base64', bytes), c.encode('base64url', bytes),
            #c.randomBytes(32 / 2), #c.uuid() }",
    );
    assert_eq!(seen, json!(["fbff", "+/8=", "-_8", 16, 36]));
    plugin.fails("ctx.crypto.decode('hex', 'f')", "not valid hex");
    plugin.fails("ctx.crypto.randomBytes(1 << 40)", "limit on random bytes");
}

#[test]
fn json_comes_back_unchanged_or_not_at_all() {
    let plugin = Plugin::with(&[]);
    let text = r#"{"a":[],"b":{},"c":9007199254740993,"d":0.1}"#;
    let echo = format!(r"return ctx.json.encode(ctx.json.decode('\u{{feff}}{text}'))");
    assert_eq!(plugin.run(&echo), text);
    assert_eq!(plugin.run("return ctx.json.encode({ 1 }, { pretty = true })"), "[\n  1\n]");
    plugin.fails("ctx.json.encode({ rows = { 'a', total = 1 } })", "`rows`");
    let odd = "return { type(ctx.json.decode('null')), ctx.json.decode('18446744073709551615') }";
    assert_eq!(plugin.run(odd), json!(["nil", 2_f64.powi(64)]));
    plugin.fails("ctx.json.decode('[' .. ('1,'):rep(2e6) .. '1]')", "limit on keys and values");
    plugin.fails("ctx.json.decode('[1,')", "line 1");
    plugin.fails("ctx.json.decode('1 2')", "not JSON");
    plugin.fails("ctx.json.decode(('['):rep(100000))", "not JSON");
}

#[test]
fn dates_are_in_utc() {
    let plugin = Plugin::with(&[]);
    let seen = plugin.run(
        "local t = ctx.time
        t.sleep(20)
        assert(t.elapsed() >= 0.02 and math.abs(t.parse(t.format()) - t.now()) < 60)
        return { t.format(t.parse('2026-03-01T09:30:00+01:00')), t.format(t.parse('2026-03-01'), '%d.%m.%Y %H') }",
    );
    assert_eq!(seen, json!(["2026-03-01T08:30:00Z", "01.03.2026 00"]));
    plugin.fails("ctx.time.parse('tomorrow')", "write it as");
    plugin.fails("ctx.time.format(1e300)", "out of range");
    plugin.fails("ctx.time.format(0, '%')", "pattern");
    plugin.fails("ctx.time.sleep(-1)", "milliseconds");
}

#[test]
fn no_function_works_past_the_end_of_its_call() {
    let plugin = Plugin::with(&[]).limited(|it| it.with_call_time(Duration::from_millis(50)));
    plugin.fails("pcall(ctx.time.sleep, 1e9) ctx.crypto.uuid()", "limit on a call's time");
    let cancelled = run(&Plugin::with(&[]).cancelled_after(50), "ctx.time.sleep(1e9)");
    assert!(cancelled.unwrap_err().contains("cancelled"));
}

struct Echo;

impl KnowledgeBase for Echo {
    fn search(&self, query: &str, count: usize) -> Result<Vec<Hit>, BuiltinError> {
        match query {
            "broken" => return Err("the embedder is down".into()),
            "slow" => std::thread::sleep(Duration::from_secs(600)),
            _ => {}
        }
        let (document, text) = (count.to_string(), query.to_owned());
        Ok(vec![Hit { document, text, similarity: 0.5, page: None, heading: None }])
    }

    fn ingest(&self, _: &str, text: &str) -> Result<usize, BuiltinError> {
        Ok(text.len())
    }

    fn ingest_file(&self, _: &str, content: &[u8]) -> Result<usize, BuiltinError> {
        Ok(content.len())
    }

    fn extract(&self, _: &str, _: &[u8]) -> Result<Vec<Section>, BuiltinError> {
        Err("it reads no files".into())
    }

    fn documents(&self) -> Result<Vec<Document>, BuiltinError> {
        Ok(vec![Document { name: "a".to_owned(), chunk_count: 2 }])
    }
}

#[test]
fn a_slow_search_ends_with_its_call() {
    let plugin = Plugin::with(&["rag"]).limited(|it| it.with_call_time(Duration::from_secs(1)));
    let call = Context { knowledge: Some(Arc::new(Echo)), ..plugin.context() }.start();
    let message = run(&call, "ctx.rag.search('slow')").unwrap_err();
    assert!(message.contains("the limit on a call's time"), "{message}");
}

#[test]
fn rag_needs_its_permission_and_a_knowledge_base() {
    let (bare, granted) = (Plugin::with(&[]), Plugin::with(&["rag"]));
    let ask = |plugin: &Plugin, call: &str| {
        let context = Context { knowledge: Some(Arc::new(Echo)), ..plugin.context() };
        run(&context.start(), &format!("return ctx.rag.{call}"))
    };
    for (call, answer) in [
        ("search('moon')", json!([{ "document": "3", "text": "moon", "similarity": 0.5 }])),
        ("ingest('a', 'four')", json!({ "chunksIngested": 4 })),
        ("listDocuments()", json!([{ "name": "a", "chunkCount": 2 }])),
    ] {
        assert_eq!(ask(&granted, call), Ok(answer));
        assert!(ask(&bare, call).unwrap_err().contains("`rag` is missing"));
        assert_eq!(bare.take_refusals(), [missing("rag")]);
        granted.fails(&format!("ctx.rag.{call}"), "no knowledge base");
    }
    for (call, cause) in [("search('broken')", "is down"), ("search('a', 0)", "1 to 100")] {
        assert!(ask(&granted, call).unwrap_err().contains(cause), "{call}");
    }
}
