use moonkeep_snippet::{Locator, literal_string};
use moonkeep_value::{Key, KeyPath, Location, Source};

/// What stands at the key and at the value of a path like `CONFIG/PROFILES/1`, with the line.
fn find_in(files: &[(&str, &str)], path: &str) -> String {
    let sources: Vec<_> = files.iter().map(|(name, text)| Source::new(*name, *text)).collect();
    let path: KeyPath =
        path.split('/').map(|key| key.parse().map_or(key.into(), Key::Index)).collect();
    let Some(written) = Locator::new(&sources[0], &sources[1..]).find(&path) else {
        return "none".to_owned();
    };
    let text = |location: &Location| -> String {
        let source = sources.iter().find(|source| source.name() == location.file).unwrap();
        let line = source.lines().nth(location.line.unwrap() as usize - 1).unwrap();
        let characters = line.trim_start_matches('\u{feff}').chars();
        characters
            .skip(location.column.unwrap() as usize - 1)
            .take(location.width as usize)
            .collect()
    };
    let Location { file, line, .. } = &written.key;
    format!("{file}:{}: {} = {}", line.unwrap(), text(&written.key), text(&written.value))
}

#[track_caller]
fn check(code: &str, path: &str, expected: &str) {
    let found = find_in(&[("plugin.lua", code)], path);
    assert_eq!(found.trim_start_matches("plugin.lua:"), expected, "{path} in {code}");
}

#[test]
fn assignments_and_constructors() {
    let code = "CONFIG = {}\nCONFIG[\"SETTINGS\"] = {\n  ['ü.b'] = { 'x', 5 + 1 },\n}\n\
                CONFIG['SETTINGS'][\"App.Page\"] = 'CHAT' -- why\nA, B = 1, -2";
    check(code, "CONFIG/SETTINGS", "2: [\"SETTINGS\"] = {");
    check(code, "CONFIG/SETTINGS/ü.b/2", "3: 5 + 1 = 5 + 1");
    check(code, "CONFIG/SETTINGS/App.Page", "5: [\"App.Page\"] = 'CHAT'");
    check(code, "B", "6: B = -2");
    check(code, "CONFIG/SETTINGS/missing", "none");
    check("_G.A = 1 function B() end", "A", "1: A = 1");
    check("T = { ['\\65\\x42\\u{43}\\z\n\n  D'] = 1,\nE = 2 }", "T/E", "4: E = 2");
    check("T = { ['\\65\\x42\\u{43}'] = 1 }", "T/ABC", "1: ['\\65\\x42\\u{43}'] = 1");
}

#[test]
fn appends_count_their_position() {
    let code = "C = { P = { { N = 1 } } }\nC['P'][#C['P']+1] = { N = 2 }\n\
                table.insert(C.P, { N = 3 })\nlocal P, add = C.P, table.insert\n\
                P[1 + #P] = { N = 4 }\nadd(P, { N = 5 })";
    for (index, line) in [(1, 1), (2, 2), (3, 3), (4, 5), (5, 6)] {
        check(code, &format!("C/P/{index}/N"), &format!("{line}: N = {index}"));
    }
}

#[test]
fn aliases_and_scopes() {
    check("C = { S = {} }\nlocal C = C\nlocal S <const> = C.S\nS.a = 1", "C/S/a", "4: a = 1");
    check("local t = { a = 1 }\nC = { S = t }\nt.b = 2", "C/S/b", "3: b = 2");
    check("C = { a = 1 }\ndo local C = {} C.a = 2 end", "C/a", "1: a = 1");
    check("C = C or {}\nC.S = C.S or { a = 1 }\nC.S = C.S or {}", "C/S/a", "2: a = 1");
    check("local C = { a = 1 }", "C/a", "none");
}

#[test]
fn the_last_certain_write_wins() {
    check("A = 1\nA = 2", "A", "2: A = 2");
    check("T = { a = 1,\na = 2 }", "T/a", "2: a = 2");
    check("T = { a = 1 }\nT = {}", "T/a", "none");
    check("T = {}\nfor k in f() do T[k] = 1 end\nT.a = 2", "T/a", "3: a = 2");
}

#[test]
fn helper_functions_are_followed() {
    let code = "local function add(p) table.insert(C.P, p) end\n\
                local function lock(k, v) C.S[k] = v; C.S[k .. '.Own'] = true end\n\
                local function unused() C.S.a = 0 end\n\
                C = { P = {}, S = { a = 1 } }\nadd { N = 1 }\nlock('b', 2)\nadd({ N = 2 })";
    check(code, "C/P/2/N", "7: N = 2");
    check(code, "C/S/a", "4: a = 1");
    check(code, "C/S/b", "none");
}

#[test]
fn doubt_gives_no_place() {
    for doubt in [
        "if f() then T.a = 2 end",
        "if f() then elseif g() then else T = {} end",
        "while f() do T.a = 2 end",
        "T[f()] = 2",
        "local k = 'a' T[k] = 2",
        "for _, t in ipairs({ T }) do t.a = 2 end",
        "local t = {} for i = 1, 2 do t.a = 2 t = T end",
        "local k = 'b' repeat T[k] = 2 k = 'a' until f()",
        "local t = f() and T or {} t.a = 2",
        "pcall(function() T.a = 2 end)",
        "local function r(n) if n > 0 then r(n - 1) else T.a = 2 end end r(3)",
        "if f() then return end T.a = 2",
        "goto skip T.a = 2 ::skip::",
        "rawset(T, 'a', 2)",
        "load('T.a = 2')()",
        "local _ENV = {} T = { a = 2 }",
        "T.a = = 2",
    ] {
        check(&format!("T = {{ a = 1 }} {doubt}"), "T/a", "none");
    }
    for doubt in ["table.insert(T, 1, 0)", "table.sort(T)", "table.remove(T, 1)"] {
        check(&format!("T = {{ 2, 1 }} {doubt}"), "T/1", "none");
    }
}

#[test]
fn doubt_spares_the_neighbours() {
    let code = "ID = 'x'\nC = { P = { { N = 1 } }, S = { a = 1 } }\n\
                for _, n in ipairs({ 1, 2 }) do C.P[#C.P + 1] = { N = ('%d'):format(n) } end\n\
                if f() then C.S.b = 2 end\ntable.insert(C.P, { N = 4 })";
    check(code, "ID", "1: ID = 'x'");
    check(code, "C/S/a", "2: a = 1");
    check(code, "C/P/1/N", "2: N = 1");
    for index in 2..=4 {
        check(code, &format!("C/P/{index}/N"), "none");
    }
}

#[test]
fn modules_run_once_where_they_are_required() {
    let files = [
        (
            "plugin.lua",
            "C = { S = { a = 0 } }\nrequire 'lib/s'\nC.S.b = 3\nC.P = require('lib/s').P",
        ),
        ("lib/s.lua", "C.S.a = 1\nC.S.b = 2\nlocal M = {}\nM.P = { { N = 4 } }\nreturn M"),
        ("unused.lua", "C.S.a = 5"),
    ];
    assert_eq!(find_in(&files, "C/S/a"), "lib/s.lua:1: a = 1");
    assert_eq!(find_in(&files, "C/S/b"), "plugin.lua:3: b = 3");
    assert_eq!(find_in(&files, "C/P/1/N"), "lib/s.lua:4: N = 4");
}

#[test]
fn snippets_and_bare_tables() {
    check("CONFIG['P'][#CONFIG['P']+1] = {\n['N'] = 1 }", "CONFIG/P/1/N", "2: ['N'] = 1");
    check("{ ['a'] = { 7 } }", "a/1", "1: 7 = 7");
}

#[test]
fn lines_are_counted_as_lua_counts_them() {
    check("\u{feff}A = 1", "A", "1: A = 1");
    for end in ["\n", "\r\n", "\r", "\n\r"] {
        check(&format!("-- `a`{end}--[[{end}]] S = [[{end}]]{end}\x0cA = 1{end}"), "A", "5: A = 1");
    }
}

#[test]
fn a_literal_is_found_in_a_broken_file() {
    let id = |code: &str| literal_string(&Source::new("plugin.lua", code), "ID");
    for code in [
        "ID = 'a'",
        "\u{feff}ID = [[a]]\r\nX = { ` 'oops",
        "NAME = 'oops\nID = \"\\97\";",
        "-- ID = 'b'\nID = 'a' T = { ID = 'c' } T.ID = 'd' S = \"ID = 'e'\"",
        "ID = 'b' do local ID = 'c' end ID = 'a'",
        "ID, NAME = 'a', 'b'",
        "X, Y, ID = 1, 'b', 'a' for _, ID in pairs(T) do end",
    ] {
        assert_eq!(id(code).as_deref(), Some("a"), "{code}");
    }
    for code in [
        "",
        "ID = 'a' .. 'b'",
        "local ID = 'a'",
        "ID = 'a",
        "X, ID = f(), 'b'",
        "X, ID = 'a'",
        "local X, ID = 'a', 'b'",
        "T[1], X, ID = 'a', 'b', 'c'",
        "Y, T.X, ID = 'a', 'b', 'c'",
        "if x then ID = 'a' end",
    ] {
        assert_eq!(id(code), None, "{code}");
    }
}
