use super::*;

#[test]
fn values_come_back_exactly_in_a_later_call() {
    let plugin = Plugin::with(&[]);
    plugin.run(
        r#"ctx.storage.set('big', 9007199254740993)
        ctx.storage.set("'); DROP TABLE entries; --", ctx.json.decode('{"a":[],"b":{}}'))
        ctx.storage.set('off', false)
        ctx.storage.set('gone', 1)
        ctx.storage.set('gone', nil)"#,
    );
    let all = json!({
        "big": 9_007_199_254_740_993_i64,
        "'); DROP TABLE entries; --": { "a": [], "b": {} },
        "off": false,
    });
    assert_eq!(plugin.run("return ctx.storage.list()"), all);
    assert_eq!(Json::from(plugin.data().export_storage().unwrap()), all);
    let seen = plugin.run(
        "local s = ctx.storage
        return { s.get('off', true), s.get('gone', 'fallback'), type(s.get('gone')) == 'nil',
            s.delete('off'), s.delete('off') }",
    );
    assert_eq!(seen, json!([false, "fallback", true, true, false]));
    plugin.fails("ctx.storage.set('big', { rows = { 'a', total = 1 } })", "`rows`");

    let other = Context { plugin: Identity::local(Id::from_u128(2)), ..plugin.context() }.start();
    run(&other, "ctx.storage.set('own', 1) assert(not ctx.storage.get('big')) ctx.storage.clear()")
        .unwrap();
    assert_eq!(plugin.run("return ctx.storage.get('big')"), all["big"]);
    assert_eq!(plugin.run("ctx.storage.clear() return ctx.storage.list()"), json!({}));
}

#[test]
fn a_full_storage_keeps_its_values_and_can_be_freed() {
    let plugin = Plugin::with(&[]).limited(|it| it.with_storage_bytes(1 << 20));
    plugin.run("ctx.storage.set('a', ('x'):rep(600000)) ctx.storage.set('b', 'kept')");
    let grow = "ctx.storage.set('b', ('x'):rep(600000))";
    plugin.fails(grow, "limit on a plugin's storage, which is 1 MiB");
    assert_eq!(plugin.run("ctx.storage.delete('a') return ctx.storage.get('b')"), "kept");
    plugin.run(grow);
}

#[test]
fn calls_with_connections_of_their_own_lose_no_write() {
    let plugin = &Plugin::with(&[]);
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let body = format!("for n = 1, 5 do ctx.storage.set('{writer}-' .. n, n) end");
            scope.spawn(move || plugin.run(&body));
        }
    });
    assert_eq!(plugin.data().export_storage().unwrap().len(), 20);
}

#[test]
fn a_damaged_or_newer_database_is_an_error_and_stays() {
    let plugin = Plugin::with(&[]);
    plugin.run("ctx.storage.set('a', 1)");
    let path = plugin.data().database;
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 2).unwrap();
    plugin.fails("ctx.storage.get('a')", "it has format 2, and this release reads formats up to 1");
    plugin.write(&path, "no database");
    plugin.fails("ctx.storage.set('a', 2)", "move it away");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "no database");
}

#[test]
fn clearing_removes_all_and_can_be_repeated() {
    let plugin = Plugin::with(&[]);
    plugin.run("ctx.storage.set('a', 1) ctx.fs.writeFile('a/b', '') ctx.fs.saveArtifact('c', '')");
    assert!(plugin.data().exists());
    for _ in 0..2 {
        plugin.data().clear().unwrap();
        assert!(plugin.data().export_storage().unwrap().is_empty() && !plugin.data().exists());
    }
}
