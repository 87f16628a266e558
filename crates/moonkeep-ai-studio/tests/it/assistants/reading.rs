//! The table `ASSISTANT`, and faults in the tree of components.

use moonkeep_ai_studio::assistant::{Body, ErrorKind};
use moonkeep_ai_studio::plugins::Assistant;
use moonkeep_host::PluginState;

use super::*;
use crate::support::{id, provider};

#[test]
fn each_field_of_a_form_is_checked() {
    let cases = [
        "Title = ''",
        "Title = 'nil'",
        "Description = 5",
        "SystemPrompt = 'nil', SubmitText = 'nil', AllowProfiles = 'nil', UI = 'nil'",
        "AllowProfiles = 'true'",
        "UI = { Type = 'LAYOUT_PAPER', Children = {} }",
        "UI = { Type = 'form' }",
        "BuildPrompt = 'text'",
        "Titel = 'T'",
        "LaunchBehavior = 'none', WorkspaceName = 'W'",
        "ToolIds = { ' web_search ', 'own_tool' }",
        "ToolIds = {}",
        "ToolIds = { 'a', ' a' }",
        "ToolIds = { 'web_serach' }",
        "ChatSystemPrompt = ' assistant '",
        "ChatSystemPrompt = 'CUSTOM'",
        "CustomChatSystemPrompt = 'Go on.'",
        "ChatSystemPrompt = 'CUSTOM', CustomChatSystemPrompt = 'Go on.'",
    ];
    insta::assert_snapshot!(table(&cases, |fields| faults(&form("", fields), "latest")));
}

fn launcher(fields: &str) -> String {
    format!(
        "TYPE, CONFIG = 'ASSISTANT', nil ASSISTANT = {{ Title = 'T', Description = '', {fields} }}"
    )
}

const TEMPORARY: &str = "LaunchBehavior = 'open_temporary_chat'";

#[test]
fn each_field_of_a_launcher_is_checked() {
    let cases = [
        "",
        "WorkspaceName = 'W'",
        "LaunchBehavior = 'OPEN_WORKSPACE_CHAT_BY_NAME', WorkspaceName = ' '",
        "LaunchBehavior = 'OPEN_CHAT'",
        "ProviderId = id(0)",
        "ProfileId = id(0), ChatTemplateId = id(0)",
        "DataSourceIds = {}",
        "DataSourceIds = { id(0), id(0) }",
        "ChatSystemPrompt = 'ASSISTANT'",
    ];
    let judge = |fields: &str| faults(&launcher(&format!("{TEMPORARY}, {fields}")), "latest");
    insta::assert_snapshot!(table(&cases, judge));
}

#[test]
fn a_launcher_is_data_and_has_no_session() {
    let fields = "LaunchBehavior = 'OPEN_WORKSPACE_CHAT_BY_NAME', WorkspaceName = ' Legal '";
    assert_eq!(faults(&launcher(fields), "26.8.2"), "");
    assert_eq!(faults(&launcher(fields), "26.8.1").matches("a launcher needs").count(), 4);
    let plugin = plugin(&launcher(fields));
    let definition = plugin.content::<Assistant>().unwrap().definition().unwrap();
    let Body::Launcher(launcher) = &definition.body else { panic!("{definition:?}") };
    assert_eq!(launcher.workspace.as_deref(), Some("Legal"));
    assert_eq!(Session::open(&plugin).unwrap_err().kind(), ErrorKind::NoForm);
}

#[test]
fn a_launchers_references_are_held_against_the_configuration() {
    let launcher = launcher(&format!("{TEMPORARY}, ProviderId = id(9), ProfileId = id(9)"));
    let findings = Home::with(&[&launcher, &provider("")]).findings_for("latest");
    let dangling =
        format!("warning: `ASSISTANT.ProfileId` refers to {}, which is not in PROFILES", id(9));
    assert!(findings.contains(&dangling) && !findings.contains("ProviderId"), "{findings}");
}

#[test]
fn whatever_ai_studio_would_drop_or_ignore_is_named() {
    let cases = [
        "'text'",
        "C('DROPDWON', {})",
        "C('text', { Content = 'Any letter case.' })",
        "C('TEXT')",
        "C('TEXT', 'props')",
        "C('TEXT_AREA', { Name = 'a' })",
        "C('TEXT_AREA', { Name = 'a', Label = print })",
        "C('TEXT_AREA', { Name = 'a', Label = 5, ReadOnly = 'TRUE', MaxLength = '20' })",
        "C('TEXT_AREA', { Name = 'a', Label = '', ReadOnly = 1, MaxLength = 1.5, Adornment = 'end' })",
        "C('TEXT_AREA', { Name = 'a', Label = '', Prefill = 'x', MaxLength = 0 })",
        "C('TEXT_AREA', { Name = 'a', Label = '', AdornmentIcon = 'Icons.Material.Filled.Home', AdornmentText = 'x' })",
        "C('DROPDOWN', { Name = 'a', Label = '', Default = I('a', 'A'), Items = { I('a', 'A'), I(1, 'B') } })",
        "C('BUTTON', { Name = 'a', Action = 'run' })",
        "C('BUTTON_GROUP', { Name = 'a' }, { C('TEXT', { Content = '' }) })",
        "C('LAYOUT_GRID', { Name = 'a' }, { C('TEXT', { Content = '' }) })",
        "C('TEXT', { Content = '' }, { C('SWITCH', { Name = 'hidden', Value = true }) })",
        "C('FORM', {}, {})",
        "C('LAYOUT_PAPER', { Name = 'a' }, C('TEXT', { Content = '' }))",
        "C('LAYOUT_PAPER', { Name = 'a' }), C('SWITCH', { Name = 'a', Value = true })",
        "C('SWITCH', { Name = '', Value = true }), C('SWITCH', { Name = 'profile', Value = true })",
        "C('HEADING', { Text = '', Level = 4 })",
        "C('LIST', { Items = { { Type = 'link', Text = '', Href = 'https://example.org' } } })",
        "C('IMAGE', { Src = 'plugin://../../secret.png' }), C('IMAGE', { Src = 'file:///etc/passwd' })",
        "C('IMAGE', { Src = 'plugin://logo.png' }), C('IMAGE', { Src = 'https://example.org/a.png' })",
    ];
    insta::assert_snapshot!(table(&cases, |children| faults(&form(children, ""), "latest")));
}

#[test]
fn what_is_too_new_for_the_target_is_named() {
    let children = "C('WEB_CONTENT_READER', { Name = 'a', PreselectContentCleaner = true }),
        C('SWITCH', { Name = 'b', Value = true, Icon = 'lucide:house' })";
    let lua = form(children, "ToolIds = { 'web_search' }, ChatSystemPrompt = 'ASSISTANT'");
    let targets = ["26.8.2", "26.9.1", "26.11.1", "26.11.2"];
    insta::assert_snapshot!(table(&targets, |target| faults(&lua, target)));
}

#[test]
fn a_bad_form_leaves_the_plugin_loaded_and_unusable() {
    let home = Home::with(&[&form("C('DROPDWON', {})", ""), "TYPE, CONFIG = 'ASSISTANT', nil"]);
    for plugin in home.open().plugins() {
        assert_eq!(plugin.state, PluginState::Active);
        assert!(plugin.findings.iter().any(|it| it.is_error() && it.location.is_some()));
        assert_eq!(Session::open(&plugin).unwrap_err().kind(), ErrorKind::Unusable);
    }
    assert!(!home.findings_for("latest").contains("approval"));
}

#[test]
fn a_form_has_a_limit() {
    let many = "\nfor i = 1, 5001 do ASSISTANT.UI.Children[i] = C('TEXT', { Content = '' }) end";
    assert_eq!(
        faults(&(form("", "") + many), "latest"),
        "error: the form has more than 5000 components"
    );
}
