//! The locator never points at the wrong place.
//!
//! Each number in a random program is different, so a number that Lua leaves in a table tells
//! which assignment put it there.

use mlua::{Lua, Table};
use moonkeep_snippet::Locator;
use moonkeep_value::{Key, KeyPath, Source};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

const PRELUDE: &str = "C = { a = @, t = { a = @, @ }, u = { b = @ }, @, @ }\n\
    local x, y, k = C.t, { a = @ }, 'a'\nlocal f, g = function() end, function() end\n";

/// Statements in which `@` stands for a fresh number.
pub(crate) fn program() -> impl Strategy<Value = String> {
    let table = || {
        select(
            &[
                "C",
                "C.t",
                "C['u']",
                "x",
                "y",
                "x",
                "y",
                "(coin() and x or y)",
                "(x or y)",
                "same(x)",
                "same(C).u",
                "require('m')",
                "({ x, y })[2]",
            ][..],
        )
    };
    let simple = select(
        &[
            "$1.a = @",
            "$1.b = @",
            "$1[k] = @",
            "$1[1] = @",
            "$1[#$1 + 1] = @",
            "$1[#$2 + 1] = @",
            "$1.a, $2.a = @, @",
            "$1.a = nil",
            "table.insert($1, @)",
            "table.insert($1, 1, @)",
            "table.remove($1)",
            "x = $1",
            "y = $1",
            "local x = $1",
            "x, y = y, x",
            "C.t = $1",
            "C.u = { a = @, @, [k] = @ }",
            "y = { @, [1] = @ }",
            "k = 'b'",
            "local k = k",
            "f($1)",
            "g($1)",
            "pcall(f, $1)",
            "f, g = g, f",
            "f = same(g)",
            "x = f($1) or x",
            "if coin() then return end",
            "if coin() then return $1 end",
        ][..],
    );
    let simple = (simple, table(), table())
        .prop_map(|(form, one, two)| form.replace("$1", one).replace("$2", two));
    let block = |statement| {
        prop::collection::vec(statement, 1..6).prop_map(|all: Vec<String>| all.join(";\n"))
    };
    let statement = simple.prop_recursive(3, 12, 3, move |inner| {
        let forms = select(
            &[
                "do $ end",
                "if coin() then $ end",
                "for i = 1, 3 do $ end",
                "repeat $ until coin()",
                "for _, x in ipairs({ x, y }) do $ end",
                "f = function(x) $ end",
                "g = function(y) $ end",
                "pcall(function() $ end)",
                "(function() $ end)()",
            ][..],
        );
        (forms, block(inner)).prop_map(|(form, body)| form.replace('$', &body))
    });
    block(statement.boxed()).prop_map(|body| format!("{PRELUDE}do end;{body}"))
}

/// The globals after a run, unless the program fails.
fn run(lua: &Lua, sources: &[Source; 2], mut coins: u64) -> Option<Table> {
    let coin = lua.create_function_mut(move |_, ()| {
        coins = coins.rotate_right(1);
        Ok(coins & 1 == 1)
    });
    lua.globals().set("coin", coin.unwrap()).unwrap();
    let setup = format!(
        "function same(v) return v end function package.preload.m() {} end",
        sources[1].text()
    );
    lua.load(setup).exec().unwrap();
    // Ends a runaway recursion, even one that catches errors.
    lua.set_memory_limit(1 << 18).unwrap();
    let limit = mlua::debug::HookTriggers::new().every_nth_instruction(5000);
    let is_cut = std::rc::Rc::new(std::cell::Cell::new(false));
    let cut = is_cut.clone();
    lua.set_hook(limit, move |lua, _| {
        cut.set(true);
        lua.globals().clear()?;
        Err(mlua::Error::runtime("too long"))
    })
    .unwrap();
    lua.load(sources[0].text()).exec().ok()?;
    lua.set_memory_limit(0).unwrap();
    lua.globals().get("C").ok().filter(|_| !is_cut.get())
}

/// Compares each number in reach with its place, and counts the places.
fn compare(table: &Table, path: &KeyPath, locator: &Locator, sources: &[Source; 2]) -> usize {
    let mut places = 0;
    for (key, value) in table.pairs::<mlua::Value, mlua::Value>().map(Result::unwrap) {
        let path = path.join(key.as_i64().map_or(Key::Name(key.to_string().unwrap()), Key::Index));
        if let (Some(number), Some(written)) = (value.as_i64(), locator.find(&path)) {
            let place = written.value;
            let source = sources.iter().find(|source| source.name() == place.file).unwrap();
            let line = source.lines().nth(place.line.unwrap() as usize - 1).unwrap();
            let found = &line[place.column.unwrap() as usize - 1..][..place.width as usize];
            assert_eq!(found, number.to_string(), "{path} in\n{}", sources[0].text());
            places += 1;
        } else if let Some(inner) = value.as_table().filter(|_| path.keys().len() < 4) {
            places += compare(inner, &path, locator, sources);
        }
    }
    places
}

#[test]
fn a_place_is_where_lua_got_the_value() {
    let places = std::cell::Cell::new(0);
    let mut runner = TestRunner::new(crate::lua::seeded());
    let outcome = runner.run(&(program(), 1_u64..), |(program, coins)| {
        let mut numbers = 100..;
        let mut fill = |text: &str| -> String {
            let fresh = |letter: char| {
                if letter == '@' { numbers.next().unwrap().to_string() } else { letter.into() }
            };
            text.chars().map(fresh).collect()
        };
        let module = fill("C.u.b = @\nreturn { a = @ }");
        let sources = [Source::new("plugin.lua", fill(&program)), Source::new("m.lua", module)];
        let lua = Lua::new();
        if let Some(config) = run(&lua, &sources, coins) {
            let locator = Locator::new(&sources[0], &sources[1..]);
            places.set(places.get() + compare(&config, &"C".into(), &locator, &sources));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(places.get() > 2 * runner.config().cases as usize, "only {} places", places.get());
}
