use moonkeep_snippet::{global_uses, newer_syntax};
use moonkeep_value::{Location, Source};

fn place(location: &Location) -> String {
    format!("{}:{}+{}", location.line.unwrap(), location.column.unwrap(), location.width)
}

fn syntax(code: &str) -> String {
    let uses = newer_syntax(&Source::new("a.lua", code));
    uses.iter().map(|used| format!("{} {}\n", place(&used.location), used.syntax)).collect()
}

fn globals(code: &str) -> String {
    let uses = global_uses(&Source::new("a.lua", code));
    let marked = |used: &moonkeep_snippet::GlobalUse| {
        format!("{}{}", used.path, if used.is_assigned { "=" } else { "" })
    };
    uses.iter().map(marked).collect::<Vec<_>>().join(" ")
}

#[test]
fn newer_syntax_is_found() {
    let code = "A = 7 // 2\nB = ~1 & 2 | 3 << 4 >> 5\nlocal a <const>, b, c < close > = 1\n\
                C = 'ü\\\\\\u{1F319}'";
    insta::assert_snapshot!(syntax(code), @r"
    1:7+2 floor division
    2:5+1 a bitwise operator
    2:8+1 a bitwise operator
    2:12+1 a bitwise operator
    2:16+2 a bitwise operator
    2:21+2 a bitwise operator
    3:9+7 the attribute `<const>`
    3:23+9 the attribute `<close>`
    4:9+9 the escape `\u{…}`
    ");
}

#[test]
fn lua_52_is_quiet() {
    let code = r#"A = "https://a|b" ~= '\\u{41}' -- 1 // 2
        B = [[\u{41} & ]] --[[ << ]]
        local a, b = 1, c <const> d
        local e f = g <close> h
        goto done ::done::"#;
    assert_eq!(syntax(code), "");
}

#[test]
fn globals_come_with_their_fields() {
    assert_eq!(globals("N = utf8.len(S) + string['pack']('i').x"), "N= utf8.len S string.pack");
    assert_eq!(globals("f(_G.math.type, _ENV['utf8'], _G)"), "f math.type utf8 _G");
    assert_eq!(globals("T.a[K].b, U.v = 1 function table.move() end"), "T.a K U.v= table.move=");
    assert_eq!(globals("A = 1 B = = C"), "A= B=");

    let [used] = &global_uses(&Source::new("a.lua", "\nlocal x = math.type(1)"))[..] else {
        panic!("expected one use");
    };
    assert_eq!(place(&used.location), "2:11+9");
    let names = ["math", "math.type", "math.typ", "math.type.x", "type"];
    assert_eq!(names.map(|name| used.is_within(name)), [true, true, false, false, false]);
}

#[test]
fn only_globals_count() {
    for code in [
        "local utf8 = {} utf8.x = utf8",
        "local t = { utf8 = 1, 'utf8' } t.utf8 = t:utf8() -- utf8",
        "local function utf8(math, ...) return utf8(math.type) end",
        "for utf8 = 1, 2 do local _ = utf8 end for _, utf8 in 1 do local _ = utf8 end",
        "repeat local utf8 until utf8",
        "local t = {} function t:m() return self end",
        "goto utf8 ::utf8::",
        "local _ENV = {} x = utf8",
    ] {
        assert_eq!(globals(code), "", "{code}");
    }
    for code in [
        "local utf8 = utf8",
        "do local utf8 end return utf8",
        "if 1 then local utf8 else return utf8 end",
        "local f = function(utf8) end return { [utf8] = 1 }",
        "for utf8 in utf8 do end",
    ] {
        assert_eq!(globals(code), "utf8", "{code}");
    }
}
