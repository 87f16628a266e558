//! What a script finds, and what it does not.

use insta::assert_snapshot;
use moonkeep_runtime::Sandbox;

use crate::support::{outcome, started};

#[test]
fn these_are_all_the_globals() {
    let script = "
        local lines = {}
        local function names(t)
          local found = {}
          for name in pairs(t) do found[#found + 1] = name end
          table.sort(found)
          return table.concat(found, ' ')
        end
        for name, value in pairs(_G) do
          if type(value) == 'table' then lines[#lines + 1] = name .. ': ' .. names(value) end
        end
        table.sort(lines)
        return table.concat(lines, '\\n')";
    assert_snapshot!(outcome(script), @r"
    _G: _G _VERSION assert bit32 collectgarbage coroutine error getmetatable ipairs load math next pairs pcall print rawequal rawget rawlen rawset require select setmetatable string table tonumber tostring type utf8 xpcall
    bit32: arshift band bnot bor btest bxor extract lrotate lshift replace rrotate rshift
    coroutine: close create isyieldable resume running status wrap yield
    math: abs acos asin atan ceil cos deg exp floor fmod huge log max maxinteger min mininteger modf pi pow rad random randomseed sin sqrt tan tointeger type ult
    string: byte char find format gmatch gsub len lower match pack packsize rep reverse sub unpack upper
    table: concat insert move pack remove sort unpack
    utf8: char charpattern codepoint codes len offset
    ");
}

#[test]
fn nothing_leads_outside() {
    assert_eq!(
        outcome("return io, os, debug, package, dofile, loadfile, ('').dump"),
        ["nil"; 7].join(" ")
    );
    assert_snapshot!(outcome("return getmetatable('')"), @"false");
    assert_snapshot!(outcome(r"return load('\27Lua', 'x', 'bt')"), @"nil attempt to load a binary chunk (mode is 't')");
    assert_snapshot!(outcome("setmetatable({}, { __gc = true })"), @"runtime-error: plugin.lua:1: bad argument #2 to 'setmetatable' (__gc is not available; use a <close> variable)");
}

#[test]
fn ordinary_lua_works() {
    assert_eq!(
        outcome("for i = 1, 3 do if i < 3 then goto next end do return i end ::next:: end"),
        "3"
    );
    assert_eq!(outcome("local _ENV = { x = 4 } return x"), "4");
    assert_eq!(
        outcome("return utf8.len('Büro'), 10 / 2, 7 // 2, math.pow(2, 10), '1' + 1"),
        "4 5.0 3 1024.0 2"
    );
    let closing = "local n do local x <close> = setmetatable({}, { __close = function() n = 1 end }) end return n";
    assert_eq!(outcome(closing), "1");
}

#[test]
fn bit32_works_on_32_bits() {
    for (call, expected) in [
        ("band()", "4294967295"),
        ("band(-1, 2^32 + 6, 3)", "2"),
        ("bor(1, 2, '4')", "7"),
        ("bxor(5, 3)", "6"),
        ("btest(4, 3)", "false"),
        ("bnot(0)", "4294967295"),
        ("lshift(3, 31)", "2147483648"),
        ("lshift(8, -2)", "2"),
        ("lshift(1, 32)", "0"),
        ("rshift(-1, 28)", "15"),
        ("rshift(1, math.mininteger)", "0"),
        ("arshift(-256, 4)", "4294967280"),
        ("arshift(-1, 99)", "4294967295"),
        ("lrotate(0x80000001, 1)", "3"),
        ("rrotate(3, -1)", "6"),
        ("extract(0xABCD, 4, 8)", "188"),
        ("extract(-1, 0, 32)", "4294967295"),
        ("replace(0xFF, 0x10, 4, 4)", "15"),
        ("extract(1, 31, 2)", "runtime-error: plugin.lua:1: trying to access non-existent bits"),
    ] {
        assert_eq!(outcome(&format!("return (bit32.{call})")), expected, "{call}");
    }
}

#[test]
fn order_and_random_numbers_are_the_same_in_every_sandbox() {
    let script = "local t = {} for i = 1, 40 do t['key' .. i] = true end
                  RESULT = tostring(math.random()) for key in pairs(t) do RESULT = RESULT .. key end";
    // All are alive at once, so that their addresses differ.
    let sandboxes: Vec<_> = (0..8).map(|_| started(Sandbox::builder(), script)).collect();
    let results: Vec<_> = sandboxes.iter().map(|it| it.global("RESULT").unwrap()).collect();
    assert!(results.iter().all(|result| *result == results[0]), "{results:?}");
}

#[test]
fn a_weak_table_keeps_its_entries() {
    let script = "local t = setmetatable({ [{}] = {} }, { __mode = 'kv' }) collectgarbage()
                  return next(t) ~= nil, getmetatable(t).__mode";
    assert_eq!(outcome(script), "true kv");
}

#[test]
fn global_names_are_those_of_the_script() {
    let builder = Sandbox::builder().function("app.quit", |()| Ok(()));
    let sandbox = started(builder, "B = 1 A = {} local c = 3 _G[1] = 2");
    assert_eq!(sandbox.global_names(), ["A", "B"]);
}

/// Lua before 5.4.9 frees the new value, and then reads whatever took its place.
#[test]
fn a_value_that_replaces_its_own_newindex_is_not_collected() {
    let script = "
        local ballast = {} for i = 1, 20000 do ballast[i] = {} end
        local meta, seen = {}, {}
        local object = setmetatable({}, meta)
        local function assign(number) object.__newindex = { number } end
        for steps = 1, 4 do
          meta.__newindex = meta
          collectgarbage()
          for _ = 1, steps do collectgarbage('step') end
          assign(steps)
          repeat until collectgarbage('step')
          local others = {} for i = 1, 50 do others[i] = { 0 } end
          seen[steps] = meta.__newindex[1]
        end
        return table.unpack(seen)";
    assert_eq!(outcome(script), "1 2 3 4");
}
