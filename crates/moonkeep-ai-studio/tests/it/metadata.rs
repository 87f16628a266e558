//! What every plugin says about itself.

use moonkeep_ai_studio::plugins::{Assistant, Category, Configuration};
use moonkeep_host::PluginState;

use crate::support::{Home, findings, lines};

/// The findings of a plugin, which must be in `state`.
fn judged(lua: &str, state: PluginState) -> String {
    let plugin = Home::with(&[lua]).open().plugins().remove(0);
    assert_eq!(plugin.state, state, "{lua}");
    lines(&plugin.findings)
}

#[test]
fn a_bad_required_global_breaks_the_plugin() {
    let faults = [
        "DESCRIPTION = ' '",
        "SUPPORT_CONTACT = nil",
        "AUTHORS = {}",
        "SOURCE_URL = 'example.org'",
        "CATEGORIES = { 'NONE' }",
        "TARGET_GROUPS = 'EVERYONE'",
        "IS_MAINTAINED = 'true'",
        "DEPRECATION_MESSAGE = nil",
        "CATEGORIES = { 'CUSTOM' }",
        "CUSTOM_CATEGORIES = { 'Legal' }",
        "CATEGORIES, CUSTOM_CATEGORIES = { 'CUSTOM' }, { 'Legal', ' ' }",
        "TYPE = 'THEME'",
    ];
    insta::assert_snapshot!(faults.map(|it| judged(it, PluginState::Broken)).join("\n"), @r#"
    error: `DESCRIPTION` must be a non-blank string, found " "
    error: `SUPPORT_CONTACT` is missing
    error: `AUTHORS` must be a list of at least 1 item, found 0 usable
    error: `SOURCE_URL` must be an http, https or mailto URL
    error: `CATEGORIES` must be a list of at least 1 item, found 0 usable
    warning: `CATEGORIES[1]` must be one of CORE, BUSINESS, INDUSTRY, UTILITY, SOFTWARE_DEVELOPMENT, GAMING, EDUCATION, ENTERTAINMENT, SOCIAL, SHOPPING, TRAVEL, HEALTH or 17 more, found "NONE"
    error: `TARGET_GROUPS` must be a list of at least 1 item, found a string
    error: `IS_MAINTAINED` must be true or false, found a string
    error: `DEPRECATION_MESSAGE` is missing
    error: the category CUSTOM has no names
    error: `CUSTOM_CATEGORIES` needs the category CUSTOM
    error: `CUSTOM_CATEGORIES[2]` must be a non-blank string, found " "
    error: AI Studio runs no plugins of the type "THEME"
    "#);
}

#[test]
fn lesser_faults_only_warn() {
    let faults =
        ["IS_MAINTAINED = false", "TARGET_GROUPS = { 'TEACHER', 'adults' }", "ICON_SVG = 7"];
    insta::assert_snapshot!(faults.map(|it| judged(it, PluginState::Active)).join("\n"), @r#"
    warning: the plugin is not maintained
    warning: `TARGET_GROUPS[1]` must be one of EVERYONE, CHILDREN, TEENAGERS, STUDENTS, ADULTS, INDUSTRIAL_WORKERS, OFFICE_WORKERS, BUSINESS_PROFESSIONALS, SOFTWARE_DEVELOPERS, SCIENTISTS, TEACHERS, ARTISTS, found "TEACHER"
    warning: `ICON_SVG` must be a string, found a number
    "#);
}

#[test]
fn a_source_url_is_absolute() {
    let is_accepted = |url: &str| findings(&format!("SOURCE_URL = '{url}'")).is_empty();
    for url in [
        "HTTP://example.org",
        " https://git@example.org:8443/a b?c#d ",
        "https://[::1]:8443/",
        "https://büro.example.org",
        "mailto:it@example.org?subject=Plugin",
    ] {
        assert!(is_accepted(url), "{url}");
    }
    for url in ["", "https://", "https:///a", "https://<host>", "ftp://example.org", "mailto:?a=b"]
    {
        assert!(!is_accepted(url), "{url}");
    }
}

#[test]
fn custom_categories_are_trimmed_and_distinct() {
    let home = Home::with(&["CATEGORIES = { 'custom' }
        CUSTOM_CATEGORIES = { ' Legal ', 'LEGAL', 'Sales' }"]);
    let plugins = home.open().plugins();
    let metadata = &plugins[0].content::<Configuration>().unwrap().metadata;
    assert_eq!(metadata.categories, [Category::Custom]);
    let names: Vec<_> = metadata.custom_categories.iter().map(|it| it.as_str()).collect();
    assert_eq!(names, ["Legal", "Sales"]);
}

#[test]
fn an_assistant_with_a_bad_form_still_has_its_metadata() {
    let assistant = "TYPE, CONFIG = 'ASSISTANT', nil; ASSISTANT = { BuildPrompt = function() end }";
    let plugins = Home::with(&[assistant]).open().plugins();
    assert_eq!(plugins[0].content::<Assistant>().unwrap().metadata.authors, ["IT"]);
    assert!(findings(&format!("{assistant}; SOURCE_URL = ''")).contains("SOURCE_URL"));
}

#[test]
fn a_configuration_in_the_folder_of_another_id_warns() {
    let home = Home::with(&[]);
    home.deploy("../00000000-0000-0000-0000-000000000001", "ID = id(2)");
    home.deploy("../00000000-0000-0000-0000-000000000001/nested", "ID = id(3)");
    insta::assert_snapshot!(lines(&home.open().findings()), @"warning: `ID` is not 00000000-0000-0000-0000-000000000001, under which the plugin is deployed");
}
