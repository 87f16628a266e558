//! Each function that the sandbox replaces does what Lua's own does, errors included.

use moonkeep_runtime::{ByteString, Modules, Sandbox, SandboxBuilder};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::started;

/// `observe(code)` gives the results or the error of `code`, and what it did to traced tables.
const OBSERVER: &str = r##"
local function show(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return math.type(value) and tostring(value) or value == true and "true" or type(value) end
  local entries = {}
  for key, entry in next, value do entries[#entries + 1] = show(key) .. "=" .. show(entry) end
  table.sort(entries)
  return "{" .. table.concat(entries, ",") .. "}"
end
function note(...) LOG[#LOG + 1] = { ... } assert(#LOG < 40, "enough") end
function traced(items, length)
  return setmetatable({}, {
    __len = function() note("#") return length or #items end,
    __index = function(_, key) note("get", key) return items[key] end,
    __newindex = function(_, key, value) note("set", key, value) items[key] = value end,
  })
end
function closing(failure)
  return setmetatable({}, { __close = function(_, e) note("close", e) if failure then error(failure) end end })
end
function all(next) local found = {} for i = 1, 20 do found[i] = { next() } end return found end
function observe(code)
  LOG, T = {}, nil
  local results = table.pack(pcall(assert(load(code, "=case"))))
  return show({ results, LOG, T })
end
"##;

fn agree(cases: u32, code: impl Strategy<Value = String>) {
    agree_in(Sandbox::builder(), &mlua::Lua::new(), cases, code);
}

fn agree_in(
    ours: SandboxBuilder,
    lua: &mlua::Lua,
    cases: u32,
    code: impl Strategy<Value = String>,
) {
    let sandbox = std::cell::RefCell::new(started(ours, OBSERVER));
    lua.load(OBSERVER).set_name("@plugin.lua").exec().unwrap();
    let observe: mlua::Function = lua.globals().get("observe").unwrap();
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(54),
        failure_persistence: None,
        ..Config::default()
    };
    let verdict = TestRunner::new(config).run(&code, |code| {
        let ours: ByteString = sandbox.borrow_mut().call("observe", &code).unwrap();
        let theirs: mlua::LuaString = observe.call(&*code).unwrap();
        prop_assert_eq!(
            ours.0.escape_ascii().to_string(),
            theirs.as_bytes().escape_ascii().to_string()
        );
        Ok(())
    });
    verdict.unwrap_or_else(|failure| panic!("{failure}"));
}

/// One of the words of `choices`, which are separated by `|`.
fn one_of(choices: &'static str) -> BoxedStrategy<String> {
    select(choices.split('|').map(|it| it.trim().to_owned()).collect::<Vec<_>>()).boxed()
}

/// A string literal of up to `most` pieces.
fn literal(pieces: &'static str, most: usize) -> BoxedStrategy<String> {
    vec(one_of(pieces), 0..=most).prop_map(|pieces| format!("'{}'", pieces.concat())).boxed()
}

fn number() -> BoxedStrategy<String> {
    let extreme = one_of("math.maxinteger|math.mininteger|math.maxinteger - 1|2.0|'2'");
    prop_oneof![6 => (-3..8_i8).prop_map(|it| it.to_string()), 1 => extreme].boxed()
}

fn anything() -> BoxedStrategy<String> {
    one_of("nil|nil|true|false|1|1.5|0/0|'x'|'1'|{}|type|setmetatable({}, { __name = 'Thing' })")
}

/// A call with these arguments, now and then with a wrong one, or without the last ones.
fn call(function: &'static str, arguments: &[BoxedStrategy<String>]) -> BoxedStrategy<String> {
    let count = prop_oneof![2 => Just(arguments.len()), 1 => 0..=arguments.len()];
    let arguments: Vec<_> =
        arguments.iter().map(|it| prop_oneof![14 => it.clone(), 1 => anything()]).collect();
    (one_of(function), arguments, count)
        .prop_map(|(function, arguments, count)| {
            format!("{function}({})", arguments[..count].join(", "))
        })
        .boxed()
}

fn results(call: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    call.prop_map(|call| format!("return table.pack({call})"))
}

fn subject() -> BoxedStrategy<String> {
    literal(r"a|a|a|b|b|A|1|\032|\v|(|)|]|-|%|^|\000|\255", 9)
}

fn pattern() -> BoxedStrategy<String> {
    prop_oneof![
        literal(
            r"a|b|.|.|%a|%S|[ab]|[^a]|a*|.-|%w+|b?|(a*)|(.)|(.-)|()|(%a(.))|%1|%b()|%f[%w]|^|$",
            4
        ),
        literal(
            r"a|b|.|%|%|[|[|]|]|^|$|(|)|*|+|-|-|?|%b|%f|%0|%2|%z|%p|%c|%g|%x|%u|%l|%d|%s|\000|\255",
            7
        ),
        literal(r"a|b|%|]|^|-|-|%a|%]|1|A", 5).prop_map(|set| format!("'[' .. {set} .. ']'")),
    ]
    .boxed()
}

#[test]
fn find_and_match() {
    let arguments = [
        subject(),
        pattern(),
        prop_oneof![one_of("1"), number()].boxed(),
        one_of("nil|nil|false|true"),
    ];
    agree(6000, results(call("string.find|string.match", &arguments)));
}

#[test]
fn gmatch() {
    let iterator = call("string.gmatch", &[subject(), pattern(), number()]);
    agree(1500, iterator.prop_map(|iterator| format!("return all({iterator})")));
}

#[test]
fn gsub() {
    let others =
        one_of("7|note|type|{ a = 'A', b = false, [1] = 2 }|{ a = {} }|traced({ a = 1.5 })");
    let replacement = prop_oneof![literal("x|%0|%1|%1|%2|%%|%", 3), others].boxed();
    agree(4000, results(call("string.gsub", &[subject(), pattern(), replacement, number()])));
}

#[test]
fn the_bounds_of_a_pattern() {
    let count = prop_oneof![30..35_u8, 97..102_u8, 197..203_u8];
    let code =
        (one_of("a?|(a)|()|a-|a*b|a+b"), one_of("a|ab"), count).prop_map(|(item, text, count)| {
            format!("('{text}'):rep({count}):find('^' .. ('{item}'):rep({count}))")
        });
    agree(
        150,
        results(
            code.prop_filter("exponential", |it| !it.contains("('a'):rep") || !it.contains('b')),
        ),
    );
}

#[test]
fn other_string_functions() {
    let format = literal("%s|%d|%5.1f|%q|%", 2);
    let calls = prop_oneof![
        call("string.rep", &[literal("a", 1), one_of("-1|0|1|3"), literal(",", 1)]),
        call("string.char|utf8.char|math.max|math.min", &[number(), number(), number()]),
        call("string.format", &[format, number(), number()]),
        call("string.pack", &[literal("i2|z|B", 2), number(), number()]),
    ];
    agree(1000, results(calls));
}

#[test]
fn table_functions() {
    let items = || {
        vec(one_of("1|2|3|2.5|7|'a'|'b'"), 0..6)
            .prop_map(|items| format!("{{ {} }}", items.join(", ")))
    };
    let length = prop_oneof![one_of("nil"), number()];
    let traced = (items(), length).prop_map(|(items, length)| format!("traced({items}, {length})"));
    let (table, small) = (|| one_of("T"), || one_of("-1|0|1|2|3|5"));
    let order =
        one_of("nil|rawequal|math.ult|function(a, b) return a > b end|function() return true end");
    let on_any = prop_oneof![
        call("table.insert", &[table(), number(), anything()]),
        call("table.insert|table.remove", &[table(), number()]),
        call("table.concat", &[table(), literal(",", 1), number(), number()]),
        call("table.unpack", &[table(), number(), number()]),
        call(
            "table.move",
            &[table(), small(), small(), number(), one_of("nil|T|{}|traced({})|'x'")]
        ),
        call("table.sort", &[table(), order]),
    ];
    let code = (prop_oneof![items(), traced.clone()], on_any);
    agree(4000, code.prop_map(|(table, call)| format!("T = {table} return table.pack({call})")));
    // Only a traced table ends a huge range, which Lua's own `move` would walk for ever.
    let huge = (traced, number(), number(), number());
    agree(
        500,
        results(huge.prop_map(|(table, a, b, c)| format!("table.move({table}, {a}, {b}, {c})"))),
    );
}

#[test]
fn base_functions() {
    let body = one_of("note|error|function(...) return ... end|function() error('no') end");
    let text = one_of(
        "'return 1'|'return x'|'return +'|'error(\"no\")'|7|function() end|function() return {} end|('return x'):gmatch('.')",
    );
    let load = call(
        "load",
        &[text, one_of("nil|'=name'|'@a.lua'"), one_of("'t'|'bt'|'b'"), one_of("{ x = 5 }")],
    );
    let table = || {
        one_of(
            "{}|{ __index = { 1 } }|setmetatable({}, { __metatable = 1 })|setmetatable({}, { 2 })",
        )
    };
    let calls = prop_oneof![
        call("xpcall", &[body.clone(), body, number()]),
        call("setmetatable|getmetatable", &[table(), table()]),
        load.prop_map(|load| format!("(function(f, e) return e, f and f() end)({load})")),
        call("collectgarbage", &[one_of("'collect'|'isrunning'|'unknown'")]),
    ];
    agree(1500, results(calls));
}

#[test]
fn coroutine_functions() {
    let inside = one_of(
        "note(coroutine.yield(1, 2))|local c <close> = closing()|local c <close> = closing('late')|error('no')|error({ 1 })|note(coroutine.resume(co))|note(pcall(coroutine.close, co))|note(pcall(step))|note(pcall(coroutine.yield))|note(xpcall(coroutine.yield, note))|do return ... end|note(coroutine.wrap(function() return pcall(coroutine.close, co) end)())",
    );
    let outside = one_of(
        "note(coroutine.resume(co, 3))|note(coroutine.resume(co))|note(coroutine.close(co))|note(coroutine.status(co))|note(pcall(function() note(step(4)) end))",
    );
    let code = (vec(inside, 0..5), vec(outside, 1..7)).prop_map(|(inside, outside)| {
        format!(
            "local co, step local function body(...) {} end
             co, step = coroutine.create(body), coroutine.wrap(body) {}",
            inside.join(" "),
            outside.join(" ")
        )
    });
    agree(1500, code);
    agree(100, results(call("coroutine.resume|coroutine.close|coroutine.wrap", &[anything()])));
}

#[test]
fn sorting_a_long_list_of_strings() {
    let words =
        vec(one_of(r"''|'a'|'a'|'b'|'ab'|'B'|'a\0b'|'a\0'|'ü'|('x'):rep(50)|'10'|'9'"), 25..70);
    let odd = one_of(
        "|||list[20] = 1|list[20] = nil|setmetatable(list, { __len = function() return 9 end })",
    );
    let code = (words, odd).prop_map(|(words, odd)| {
        format!(
            "local list = {{ {} }} {odd} table.sort(list) return table.concat(list, ',', 1, 25), list[#list]",
            words.join(", ")
        )
    });
    agree(200, code);
}

#[test]
fn what_a_coroutine_is_told_about_itself() {
    let question = call(
        "coroutine.status|coroutine.isyieldable|coroutine.running|coroutine.yield",
        &[one_of("main|fresh|dead|coroutine.running()")],
    );
    let place = one_of("ask()|coroutine.wrap(ask)()|table.sort({ 1, 2 }, ask)");
    let code = (question, place).prop_map(|(question, place)| {
        format!(
            "local main, fresh, dead = coroutine.running(), coroutine.create(type), coroutine.create(note)
             coroutine.resume(dead)
             local function ask() note({question}) end return {place}"
        )
    });
    agree(400, code);
}

/// Lua's own `print` writes what `tostring` gives to the process's output, where no test can read
/// it. So the reference is that rule, in plain Lua.
#[test]
fn print() {
    let lua = mlua::Lua::new();
    let reference = r#"
        local last
        function print(...)
          local parts = table.pack(...)
          for i = 1, parts.n do parts[i] = tostring(parts[i]) end
          last = table.concat(parts, "\t")
        end
        function printed() local line = last last = nil return line end"#;
    lua.load(reference).exec().unwrap();
    let (printer, lines) = std::sync::mpsc::channel();
    let lines = std::sync::Mutex::new(lines);
    let ours = Sandbox::builder()
        .on_print(move |line| printer.send(line.to_owned()).unwrap())
        .function("printed", move |()| Ok(lines.lock().unwrap().try_recv().ok()));
    let value = one_of(
        r"nil|true|1|-0.0|1e100|2^53|''|'a\0b'|'ü\n'|named('x')|named(7)|setmetatable({}, { __tostring = function() error('no', 0) end })",
    );
    let code = vec(value, 0..5).prop_map(|values| {
        format!(
            "local function named(name)
               return setmetatable({{}}, {{ __tostring = function() note(name) return name end }})
             end
             return select('#', print({})), printed()",
            values.join(", ")
        )
    });
    agree_in(ours, &lua, 400, code);
}

/// Lua's own also gives the file's path, and words its refusals differently.
#[test]
fn require() {
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    for (name, text) in [
        ("nothing", "note('ran', (...))"),
        ("record", "note('ran') return { name = (...) }"),
        ("several", "note('ran') return 1, 2"),
        ("fails", "note('ran') error('no', 0)"),
        ("lib/inner", "note('ran', (...)) return require('several') + 1"),
    ] {
        std::fs::write(folder.path().join(format!("{name}.lua")), text).unwrap();
    }
    let names = one_of("'nothing'|'record'|'several'|'fails'|'lib.inner'|nil|{}");
    let calls = vec(names, 1..6).prop_map(|names| {
        let call = |name| {
            format!(
                "do local ok, it = pcall(function() return (require({name})) end) note(ok, it) end"
            )
        };
        names.iter().map(call).collect::<Vec<_>>().join(" ")
    });
    // Each round needs states in which no module has run yet.
    for round in 1..12 {
        let lua = mlua::Lua::new();
        let package: mlua::Table = lua.globals().get("package").unwrap();
        package.set("path", folder.path().join("?.lua").to_str()).unwrap();
        let ours = Sandbox::builder().modules(Modules::folder(folder.path()).with_dotted_names());
        let rotated = vec(calls.clone(), round).prop_map(|mut all| all.pop().unwrap());
        agree_in(ours, &lua, 4, rotated);
    }
}
