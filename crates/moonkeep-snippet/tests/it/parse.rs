use std::fmt::Write;

use moonkeep_snippet::{ErrorKind, Limits, parse, parse_table};
use moonkeep_value::Value;

use crate::lua;

const HEAD: &str = r#"CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = "#;
pub(crate) const SAMPLE: &str = r#"-- For the Büro team
CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = {
    ["Name"] = "Editor \"2\"",
    ["NeedToKnow"] = [===[line one
line two]===],

    ["Limits"] = { -1.5, 20; true, false },
}"#;

fn kind(table: &str) -> ErrorKind {
    parse_table(table).unwrap_err().kind()
}

#[test]
fn the_whole_grammar_is_read_as_lua_reads_it() {
    for table in [
        "{}",
        "{ 5, -5, 0.25, -.5, 5., 007, -0, -0.0; true, false, }",
        "{ 9223372036854775807, 9223372036854775808, -9223372036854775808 }",
        r#"{ "\a\b\f\n\r\t\v\\\"\'", '"', "`", "C:\\z", "--", "“ü”" }"#,
        "{ [[]], [[\na]], [[\r\n\nb]], [==[\n\ra\rb\r\nc\n\rd\r\re]]]=]]==] }",
        "{ ['a'] = { 1 }, [ [[b]] ] = {}, 'item' }",
        "--[ no block\n--[= nor this\r\n{\x0b1\x0c,\r2 -- \\z\n\n, 3 } -- end\r",
    ] {
        lua::assert_same(&parse_table(table).unwrap(), &lua::evaluate(table));
    }
}

#[test]
fn saving_and_pasting_change_nothing() {
    let clean = parse(SAMPLE).unwrap();
    assert_eq!(clean.table(), "PROFILES");
    assert_eq!(clean.value()["NeedToKnow"], Value::from("line one\nline two"));
    for text in
        [format!("\u{feff}{SAMPLE}"), SAMPLE.replace('\n', "\r\n"), format!("\n \n{SAMPLE}\n\n")]
    {
        assert_eq!(parse(&text).unwrap(), clean);
    }
    let error = parse(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n").replace("20", "x")));
    assert_eq!(error.unwrap_err().to_string(), "7:26: a variable is not data");
}

#[test]
fn every_refusal_names_place_cause_and_remedy() {
    let whole = [
        " \n-- nothing\n".to_owned(),
        format!("```lua\n{HEAD}{{}}\n```"),
        format!("{HEAD}{{}}\n~~~"),
        format!("Here it is: {HEAD}{{}}"),
        format!("– a comment\n{HEAD}{{}}"),
        format!("{HEAD}{{}}\n\n{HEAD}{{}}"),
        format!("{HEAD}{{}};"),
        format!("{HEAD}5"),
        r#"{ ["Name"] = "x" }"#.to_owned(),
        "CONFIG[“PROFILES”][#CONFIG[“PROFILES”]+1] = {}".to_owned(),
        "CONFIG.PROFILES[#CONFIG.PROFILES+1] = {}".to_owned(),
        r#"CONFIG["PROFILES"][1] = {}"#.to_owned(),
        r#"CONFIG["PROFILES"][#CONFIG["PROFILES"]+2] = {}"#.to_owned(),
        r#"CONFIG["PROFILES"][#CONFIG["POLICIES"]+1] = {}"#.to_owned(),
        "#!/usr/bin/lua\n".to_owned(),
    ];
    let bodies = [
        "\u{a0}\u{a0}1 }",
        "\u{200b}1 }",
        "['a'] = \"b”,\n}",
        "['a'] = 1,\n",
        "['a'] = [===[one\ntwo",
        r#"['Path'] = "C:\php" }"#,
        "['Path'] = \"C:\\temp\\\",\n}",
        "['Path'] = \"C:\\php\\\",\n}",
        r#"['Path'] = "C:\temp\" }"#,
        r#""\65", "\x41", "\u{41}" }"#,
        "'one\ntwo' }",
        "'one\\n\ntwo' }",
        r#""say "hi"" }"#,
        "--[[ no ]] }",
        "-- hidden\r1 }",
        "0x10 }",
        "1e3 }",
        "1.2.3 }",
        "Name = 1 }",
        r#""Name": 1 }"#,
        "[1] = 1 }",
        "['a' = 1 }",
        "['a'] 1 }",
        "['a'] = 1, [\"a\"] = 2 }",
        "['a'] = 1 ['b'] = 2 }",
        "1,, }",
        "nil }",
        "True }",
        "require('x') }",
        "function() end }",
        "'a' .. 'b' }",
        "- 1 }",
        "(1) }",
    ];
    let mut report = String::new();
    let whole = whole.into_iter().map(|text| (text.replace(HEAD, "… = "), text));
    let bodies = bodies.map(|body| (format!("… = {{⏎{body}"), format!("{HEAD}{{\n{body}")));
    for (shown, text) in whole.chain(bodies) {
        let finding = parse(&text).unwrap_err().to_finding();
        let shown = shown.replace('\n', "⏎").replace('\r', "␍");
        writeln!(report, "{shown}\n    [{}] {finding}", finding.code).unwrap();
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_snippet_cut_off_anywhere_says_so() {
    let start = SAMPLE.find("CONFIG").unwrap() + "CONFIG".len();
    for end in start..SAMPLE.len() {
        let error = parse(&SAMPLE[..end]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CutOff, "{}", &SAMPLE[..end]);
    }
}

#[test]
fn nothing_repeats_what_may_be_a_secret() {
    for body in [
        "hunter2 }",
        "'hunter2",
        "'hunter2\\q' }",
        "['hunter2']=1, ['hunter2']=1 }",
        "1 'hunter2' }",
    ] {
        let error = parse_table(&format!("{{ {body}")).unwrap_err();
        let said = format!("{error} {error:?} {:?}", error.to_finding());
        assert!(!said.contains("hunter"), "{said}");
    }
    assert!(!format!("{:?}", parse(&format!("{HEAD}{{ 'hunter2' }}")).unwrap()).contains("hunter"));
}

#[test]
fn depth_is_limited() {
    let nested = |inner: usize| "{".repeat(inner + 1) + &"}".repeat(inner + 1);
    assert!(parse_table(&nested(32)).is_ok());
    let error = parse_table(&nested(300)).unwrap_err();
    insta::assert_snapshot!(error, @"1:34: tables nest deeper than the limit of 32 levels");

    let generous = Limits::default().with_max_depth(usize::MAX);
    let deepest = format!("{HEAD}{}", nested(190));
    assert_eq!(
        generous.parse(&deepest).unwrap().into_value(),
        lua::run_snippet(&deepest, "PROFILES")
    );
    assert_eq!(generous.parse_table(&nested(191)).unwrap_err().kind(), ErrorKind::TooDeep);
}

#[test]
fn length_is_limited_in_utf16_units() {
    let limits = Limits::default().with_max_length(7);
    assert!(limits.parse_table("\u{feff}{'→→→'}").is_ok());
    assert_eq!(limits.parse_table("{'🌙🌙'}").unwrap_err().kind(), ErrorKind::TooLong);

    let filled = |length: usize| format!("{{'{}'}}", "a".repeat(length - 4));
    assert!(parse_table(&filled(1_000_000)).is_ok());
    let error = parse_table(&filled(1_000_001)).unwrap_err();
    insta::assert_snapshot!(error, @"1:1: the text is longer than the limit of 1000000 characters");
}

#[test]
fn long_expressions_and_huge_numbers_are_refused() {
    let error = parse_table(&format!("{{ {} }}", vec!["'a'"; 300].join(" .. "))).unwrap_err();
    assert_eq!((error.kind(), error.line(), error.column()), (ErrorKind::NotData, 1, 7));
    assert_eq!(kind(&format!("{{ {} }}", "9".repeat(400))), ErrorKind::InvalidNumber);
}
