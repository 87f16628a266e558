//! Language plugins.

use moonkeep_ai_studio::plugins::{Language, LanguageChoice, Translator, text_key};
use moonkeep_ai_studio::settings::AddressForm;
use moonkeep_contract::Id;
use moonkeep_host::Plugin;

use crate::support::{Home, findings};

fn language(tag: &str, lua: &str) -> String {
    format!(
        "TYPE, IETF_TAG, LANG_NAME = 'LANGUAGE', '{tag}', '{tag}'\nUI_TEXT_CONTENT = {{}}\n{lua}"
    )
}

fn base(lua: &str) -> String {
    language("en-US", &format!("ID = '{}'\n{lua}", Language::BASE))
}

fn load(plugins: &[&str]) -> Vec<Plugin> {
    let home = Home::with(plugins);
    let host = home.open();
    assert_eq!(host.findings(), []);
    host.plugins()
}

/// Lua that translates `english`, as the type `App.Home` shows it.
fn translate(english: &str, suffix: &str, text: &str) -> String {
    let key = text_key("App.Home", english).replace("root::", "");
    format!("UI_TEXT_CONTENT['{key}{suffix}'] = '{text}'\n")
}

#[test]
fn the_hash_is_fnv_1a_over_utf_16_with_one_kind_of_line_ending() {
    assert_eq!(text_key("A", ""), "root::A::T2166136261");
    assert_eq!(text_key("A", "a"), format!("root::A::T{}", 0xe40c_292c_u32));
    assert_eq!(text_key("A", "ü😀"), "root::A::T2737129718");
    assert_eq!(text_key("A", "1\r\n2\r3"), text_key("A", "1\n2\n3"));
}

#[test]
fn a_key_is_found_however_its_tables_are_nested() {
    let plugins = load(&[&language(
        "de-DE",
        "UI_TEXT_CONTENT = {
            ['A::B::flat'] = 'flat',
            A = { B = { deep = 'deep', count = 3 }, ['B::half'] = 'half', 'a stray item' },
            ['A::B'] = { other = 'other' },
        }",
    )]);
    let german = plugins[0].content::<Language>().unwrap();
    for leaf in ["flat", "deep", "half", "other"] {
        assert_eq!(german.get(&format!("root::A::B::{leaf}")), Some(leaf));
    }
    for key in ["root::A::B::count", "root::A::B", "root::a::b::flat", "A::B::flat", "root::"] {
        assert_eq!(german.get(key), None, "{key}");
    }
}

#[test]
fn a_text_falls_back_to_the_base_and_then_to_english() {
    let in_base = ["Open", "Save", "Close"].map(|it| translate(it, "", &format!("{it} (base)")));
    let in_german = [
        translate("Open", "", "Öffnen Sie"),
        translate("Open", "::INFORMAL", "Öffne"),
        translate("Close", "", " "),
        translate("Help", "", "Hilfe"),
        translate("Help", "::INFORMAL", ""),
    ];
    let plugins = load(&[
        &base(&(in_base.concat() + &translate("Save", "::INFORMAL", "never used"))),
        &language("de-DE", &in_german.concat()),
    ]);
    let texts = |address| {
        let translator = Translator::new(&plugins, LanguageChoice::System("de-DE"), address);
        ["Open", "Save", "Close", "Help", "Quit"].map(|it| translator.text("App.Home", it))
    };
    assert_eq!(texts(AddressForm::Formal), ["Öffnen Sie", "Save (base)", "Close", "Hilfe", "Quit"]);
    assert_eq!(texts(AddressForm::Informal), ["Öffne", "Save (base)", "Close", "Hilfe", "Quit"]);
}

#[test]
fn the_nearest_language_is_chosen() {
    let [germany, swiss] = ["de-DE", "de-CH"].map(|tag| language(tag, ""));
    let plugins = load(&[&germany, &swiss, &base("")]);
    let tag = |choice| {
        Translator::new(&plugins, choice, AddressForm::Formal).language().unwrap().tag.as_str()
    };
    for (system, expected) in [
        ("de-DE", "de-DE"),
        ("DE-de", "de-DE"),
        ("de_DE.UTF-8", "de-DE"),
        ("de-AT", "de-CH"),
        ("de", "de-CH"),
        ("fr-CH", "en-US"),
        ("", "en-US"),
    ] {
        assert_eq!(tag(LanguageChoice::System(system)), expected, "{system}");
    }
    assert_eq!(tag(LanguageChoice::Plugin(Id::from_u128(1))), "de-DE");
    assert_eq!(tag(LanguageChoice::Plugin(Id::from_u128(9))), "en-US");

    let without_plugins = Translator::new(&[], LanguageChoice::System("de"), AddressForm::Informal);
    assert_eq!(without_plugins.text("App.Home", "Open"), "Open");
}

#[test]
fn a_language_needs_its_tag_its_name_and_its_texts() {
    let faults = [
        "IETF_TAG = 'de'",
        "LANG_NAME = ' '",
        "UI_TEXT_CONTENT = nil",
        "UI_TEXT_CONTENT = 'Hallo'",
    ];
    insta::assert_snapshot!(faults.map(|it| findings(&language("de-DE", it))).join("\n"), @r#"
    error: `IETF_TAG` must be a language and a region, such as "de-DE"
    error: `LANG_NAME` must be a non-blank string, found " "
    error: `UI_TEXT_CONTENT` is missing
    error: `UI_TEXT_CONTENT` must be a table, found a string
    "#);
}

#[test]
fn a_disabled_language_is_not_chosen_and_the_base_cannot_be_disabled() {
    let home = Home::with(&[&base(""), &language("de-DE", "")]);
    let host = home.open();
    let chosen = || {
        let plugins = host.plugins();
        let choice = LanguageChoice::System("de-DE");
        Translator::new(&plugins, choice, AddressForm::Informal).language().unwrap().tag.clone()
    };
    assert_eq!(chosen(), "de-DE");
    let mut ids = host.plugins().into_iter().filter_map(|plugin| plugin.id);
    host.disable_plugin(ids.find(|id| *id != Language::BASE).unwrap()).unwrap();
    assert_eq!(chosen(), "en-US");
    assert!(host.disable_plugin(Language::BASE).unwrap_err().to_string().contains("required"));
}
