//! Each lint, firing and quiet.

use moonkeep_host::codes::NOT_DECRYPTED;
use moonkeep_host::{Checker, PluginType, Scenario};
use moonkeep_plugins::PluginHash;
use moonkeep_value::Finding;

use crate::support::{Home, id, provider};

const OLD: &str = "26.8.1";
const ASSISTANT: &str =
    "TYPE = 'ASSISTANT' ASSISTANT = { Title = '', Description = '', SystemPrompt = '',
    SubmitText = '', AllowProfiles = false, UI = { Type = 'FORM', Children = {} } }";

/// Each finding with its code, and the text that it points at.
fn show(findings: &[Finding]) -> String {
    let line = |it: &Finding| {
        let place = it.location.as_ref().unwrap();
        let letters = it.excerpt.iter().flat_map(|line| line.chars());
        let marked: String = letters
            .skip(place.column.unwrap_or(1) as usize - 1)
            .take(place.width as usize)
            .collect();
        format!("{}[{}] at <{marked}>: {}", it.severity, it.code, it.message)
    };
    findings.iter().filter(|it| it.code != NOT_DECRYPTED).map(line).collect::<Vec<_>>().join("\n")
}

fn judged(plugins: &[&str], target: &str) -> String {
    show(&Home::with(plugins).check(target).findings)
}

fn with_id(lua: &str) -> String {
    let home = Home::with(&[]);
    home.deploy("base", &lua.replace("GUID", &id(1)));
    show(&home.check("latest").findings)
}

#[test]
fn the_first_id_mark_must_introduce_a_guid() {
    let faults = [
        "ID = id(1)",
        "ID = 'GUID'",
        "ID=\"GUID\"",
        "local TENANT_ID = \"acme\"\nID = \"GUID\"",
        "-- ID = \"<yours>\"\nID = \"GUID\"",
    ];
    insta::assert_snapshot!(faults.map(with_id).join("\n"), @r#"
    warning[id-not-literal] at <id(1)>: `ID` is not written as `ID = "<GUID>"`
    warning[id-not-literal] at <'00000000-0000-0000-0000-000000000001'>: `ID` is not written as `ID = "<GUID>"`
    warning[id-not-literal] at <"00000000-0000-0000-0000-000000000001">: `ID` is not written as `ID = "<GUID>"`
    warning[id-not-literal] at <ID = ">: the first `ID = "` in the file is not followed by a GUID
    warning[id-not-literal] at <ID = ">: the first `ID = "` in the file is not followed by a GUID
    "#);
    assert_eq!(with_id("ID = \"GUID\"\nlocal TENANT_ID = \"acme\""), "");
    assert_eq!(with_id("ID = \"{GUID}\" -- with braces"), "");
}

#[test]
fn lua_beyond_5_2_is_found_in_modules_too() {
    let home = Home::with(&["require('lib/more')\nlocal half <const> = 7 // 2\nNAME = '\\u{DC}'"]);
    home.write(
        "1/lib/more.lua",
        "MASK = 6 & 3\nfunction later() return utf8.len(math.type(1)) end",
    );
    insta::assert_snapshot!(show(&home.check("latest").findings), @r"
    warning[newer-lua] at <&>: AI Studio runs Lua 5.2, where a bitwise operator does not exist
    warning[newer-lua] at <utf8.len>: AI Studio runs Lua 5.2, where `utf8` does not exist
    warning[newer-lua] at <math.type>: AI Studio runs Lua 5.2, where `math.type` does not exist
    warning[newer-lua] at <<const>>: AI Studio runs Lua 5.2, where the attribute `<const>` does not exist
    warning[newer-lua] at <//>: AI Studio runs Lua 5.2, where floor division does not exist
    warning[newer-lua] at <\u{DC}>: AI Studio runs Lua 5.2, where the escape `\u{…}` does not exist
    ");
}

#[test]
fn lua_5_2_and_a_plugins_own_functions_are_quiet() {
    let lua = "-- 7 // 2 and utf8.len
        URL = 'https://example.org/?a&b' .. math.floor(7 / 2)
        local utf8 = { len = string.len }
        table.move = table.move or function() end
        function later() return utf8.len('a'), table.move({}, 1, 0, 1), bit32.band(1, 1) end
        goto done ::done::";
    assert_eq!(judged(&[lua], OLD), "");
}

#[test]
fn a_name_that_nothing_defines_is_found() {
    let lua = "CONFIG.SETTINGS['DataApp.ShowVision'] = False
        CONFIG.SETTINGS['DataApp.StartPage'] = CHAT";
    insta::assert_snapshot!(judged(&[lua], OLD), @r"
    warning[undefined-name] at <False>: nothing defines this name, so it is nil
    warning[undefined-name] at <CHAT>: nothing defines this name, so it is nil
    ");
    let home = Home::with(&["require('pages')\nCONFIG.SETTINGS['DataApp.StartPage'] = CHAT"]);
    home.write("1/pages.lua", "local unpack = unpack or table.unpack\nCHAT = unpack({ 'CHAT' })");
    assert_eq!(show(&home.check(OLD).findings), "");
    let computed = "_G[('chat'):upper()] = 'CHAT'\nCONFIG.SETTINGS['DataApp.StartPage'] = CHAT";
    assert_eq!(judged(&[computed], OLD), "");
}

#[test]
fn a_line_that_a_later_one_undoes_is_found() {
    let with = |lua: &str| {
        let profile = "{ Id = id(5), Name = 'P', NeedToKnow = '', Actions = '' }";
        let lua = lua.replace("PAGE", "CONFIG.SETTINGS['DataApp.StartPage']");
        judged(&[&lua.replace("ENTRY", profile).replace("LIST", "CONFIG.PROFILES")], OLD)
    };
    let faults = [
        "PAGE = 'CHAT'\nPAGE = 'HOME'",
        "local CONFIG = CONFIG\nLIST = {}\nLIST[#LIST+1] = ENTRY\nLIST = {}",
        "LIST = {}\ntable.insert(LIST, ENTRY)\nCONFIG = { SETTINGS = {} }",
        "local CONFIG = CONFIG\nCONFIG = { SETTINGS = {} }\nPAGE = 'CHAT'",
    ];
    insta::assert_snapshot!(faults.map(with).join("\n"), @r#"
    warning[overwritten] at <CONFIG.SETTINGS['DataApp.StartPage']>: this replaces `CONFIG.SETTINGS["DataApp.StartPage"]`, so line 10 has no effect
    warning[overwritten] at <CONFIG.PROFILES>: this replaces `CONFIG.PROFILES`, so line 12 has no effect
    warning[overwritten] at <CONFIG>: this replaces `CONFIG`, so line 11 has no effect
    warning[overwritten] at <CONFIG>: this replaces the local `CONFIG`, so what follows has no effect
    "#);
    let meant = [
        "LIST = {}\nLIST = {}\nLIST[#LIST+1] = ENTRY\nLIST = LIST or {}",
        "PAGE = 'CHAT'\nif NAME == 'Test' then PAGE = 'HOME' end",
        "PAGE = 'CHAT'\nPAGE = nil",
    ];
    assert_eq!(meant.map(with).concat(), "");
}

#[test]
fn a_self_hosted_provider_has_a_url() {
    let with = |address: &str| {
        let fields =
            format!("UsedLLMProvider = 'SELF_HOSTED', Host = 'VLLM', Hostname = '{address}'");
        judged(&[&provider(&fields)], OLD)
    };
    insta::assert_snapshot!(with("llm.example.org"), @"warning[incomplete-address] at <'llm.example.org'>: a self-hosted provider needs its server's URL");
    assert_eq!(with("http://llm.example.org:8000/"), "");
}

#[test]
fn placeholders_in_the_metadata_get_one_note() {
    let lua = "AUTHORS = { '<AUTHORS>' }\nSUPPORT_CONTACT = '<SUPPORT_CONTACT>'";
    insta::assert_snapshot!(judged(&[lua], OLD), @"note[placeholder] at <{ '<AUTHORS>' }>: a placeholder is left in `AUTHORS`, `SUPPORT_CONTACT`");
    assert_eq!(judged(&["SUPPORT_CONTACT = '<it@example.org>'"], OLD), "");
}

#[test]
fn slips_in_model_and_language_plugins_are_found() {
    let models = "TYPE = 'MODEL'
        MODELS = { { PATTERN = 'acme', CAPABILITIES = { 'TEXT_INPUT' }, SOURCE_URL = 'https://a.test',
            SOURCE_CHECKED_ON = '2026-01-31', ONLY_FROM = '<ONLY_FROM>', REASONING = ALWAYS } }";
    insta::assert_snapshot!(judged(&[models], "latest"), @r"
    note[placeholder] at <{ { PATTERN = 'acme', CAPABILITIES = { 'TEXT_INPUT' }, SOURCE_URL = 'https://a.test',>: a placeholder is left in `MODELS`
    warning[undefined-name] at <ALWAYS>: nothing defines this name, so it is nil
    ");
    let language = "TYPE, IETF_TAG, LANG_NAME = 'LANGUAGE', 'de-DE', '<LANG_NAME>'
        UI_TEXT_CONTENT = { ['<KEY>'] = '<text>' }
        UI_TEXT_CONTENT['A::T1'] = 'Ja'
        UI_TEXT_CONTENT['A::T1'] = '<b>'";
    insta::assert_snapshot!(judged(&[language], "latest"), @r#"
    note[placeholder] at <'<LANG_NAME>'>: a placeholder is left in `LANG_NAME`, `UI_TEXT_CONTENT`
    warning[overwritten] at <UI_TEXT_CONTENT['A::T1']>: this replaces `UI_TEXT_CONTENT["A::T1"]`, so line 12 has no effect
    "#);
}

#[test]
fn only_the_old_release_minds_the_letter_case_of_metadata() {
    let lua = "CATEGORIES = { 'Core', 'BUSINESS' }\nTARGET_GROUPS = { 'everyone' }";
    insta::assert_snapshot!(judged(&[lua], OLD), @r#"
    warning[letter-case] at <'Core'>: release 26.8.1 knows "Core" only in upper case
    warning[letter-case] at <'everyone'>: release 26.8.1 knows "everyone" only in upper case
    "#);
    assert_eq!(judged(&[lua], "latest"), "");
    assert!(!judged(&["CATEGORIES = { 'CORE', 'cor' }"], OLD).contains("letter-case"));
}

#[test]
fn what_is_newer_than_the_old_release_is_found_there_and_quiet_later() {
    let v2 = "ENC:v2:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEEl5xXw3909ynmvZrbZIEEmeSrJYckQ";
    let newer = [
        "CONFIG.SETTINGS['DataApp.PreselectedProvider'] = ''",
        &provider(&format!("APIKey = '{v2}'")),
        &provider("HFInferenceProvider = 'CHEAPEST'"),
        "CONFIG.SETTINGS['DataApp.EnabledPreviewFeatures'] = { 'PRE_MAILBOXES_2026' }",
        "CONFIG.SETTINGS['DataApp.HiddenAssistants'] = { 'MODEL_COMPARISON_ASSISTANT' }",
        "CONFIG.SETTINGS['DataAssistantPluginAudit.EnterpriseApprovedPlugins'] =
            { { PluginHash = 'AB', Activate = true } }",
        "CATEGORIES = { 'CORE', 'COMMON' }",
        "CUSTOM_CATEGORIES = {}",
        "TYPE = 'MODEL'; MODELS = {}",
    ];
    insta::assert_snapshot!(newer.map(|it| judged(&[it], OLD)).join("\n"), @r"
    error[not-in-release] at <''>: release 26.8.1 takes no empty string for an ID
    error[not-in-release] at <'***************************************************************************'>: release 26.8.1 cannot decrypt `ENC:v2:` values
    error[not-in-release] at <'CHEAPEST'>: `CHEAPEST` is newer than release 26.8.1
    error[not-in-release] at <'PRE_MAILBOXES_2026'>: `PRE_MAILBOXES_2026` is newer than release 26.8.1
    error[not-in-release] at <'MODEL_COMPARISON_ASSISTANT'>: `MODEL_COMPARISON_ASSISTANT` is newer than release 26.8.1
    error[not-in-release] at <Activate>: `Activate` is newer than release 26.8.1
    error[not-in-release] at <'COMMON'>: `COMMON` is newer than release 26.8.1
    error[not-in-release] at <CUSTOM_CATEGORIES>: `CUSTOM_CATEGORIES` is newer than release 26.8.1
    error[not-in-release] at <'MODEL'>: `MODEL` is newer than release 26.8.1
    ");
    assert_eq!(newer.map(|it| judged(&[it], "latest")).concat(), "");
    let older = provider("APIKey = SECRET") + "CONFIG.SETTINGS['DataChat.PreselectedProfile'] = ''";
    assert_eq!(judged(&[&older], OLD), "");
}

#[test]
fn a_reference_that_is_kept_as_text_has_the_usual_spelling() {
    let with = |setting: &str| {
        let entries = "G = 'abcdef00-0000-0000-0000-000000000000'
            CONFIG.PROFILES = { { Id = G, Name = 'P', NeedToKnow = '', Actions = '' } }\n";
        judged(&[&format!("{entries}{}CONFIG.SETTINGS{setting}", provider("Id = G"))], "latest")
    };
    let faults = [
        "['DataChat.PreselectedProfile'] = G:upper()",
        "['DataSourceSecuritySettings.TrustedProviderIds'] = { '{' .. G .. '}' }",
    ];
    insta::assert_snapshot!(faults.map(with).join("\n"), @r#"
    warning[reference-spelling] at <G:upper()>: AI Studio keeps "ABCDEF00-0000-0000-0000-000000000000" as written, and may not find its object
    warning[reference-spelling] at <{ '{' .. G .. '}' }>: AI Studio keeps "{abcdef00-0000-0000-0000-000000000000}" as written, and may not find its object
    "#);
    assert_eq!(with("['DataChat.PreselectedProfile'] = G"), "");
    assert_eq!(with("['DataApp.PreselectedProfile'] = G:upper()"), "");
    assert_eq!(with("['DataSourceSecuritySettings.TrustedProviderIds'] = { G:upper() }"), "");
}

#[test]
fn an_entry_takes_no_quoted_number_or_boolean() {
    let with = |quote: &str| {
        let lua = "CONFIG.INTRODUCTIONS = { { Id = id(7), Title = 'T', Version = '1', Markdown = 'M', Index = Q2Q } }
            CONFIG.MAILBOX_PROVIDERS = { { Id = id(8), Name = 'N', Host = 'example.org', Port = Q993Q } }
            CONFIG.DOCUMENT_ANALYSIS_POLICIES = { { Id = id(9), PolicyName = 'N', PolicyDescription = 'D',
                AnalysisRules = 'A', OutputRules = 'O', HidePolicyDefinition = QtrueQ } }";
        judged(&[&lua.replace('Q', quote)], "latest")
    };
    insta::assert_snapshot!(with("'"), @r"
    warning[wrong-type] at <'2'>: `CONFIG.INTRODUCTIONS[1].Index` is written in quotes
    warning[wrong-type] at <'993'>: `CONFIG.MAILBOX_PROVIDERS[1].Port` is written in quotes
    warning[wrong-type] at <'true'>: `CONFIG.DOCUMENT_ANALYSIS_POLICIES[1].HidePolicyDefinition` is written in quotes
    ");
    assert_eq!(with(""), "");
}

#[test]
fn an_icon_is_well_formed_svg() {
    let with = |icon: &str| {
        let home = Home::with(&[&provider("IconPath = 'art/icon.svg'")]);
        home.write("1/art/icon.svg", icon);
        show(&home.check("latest").findings)
    };
    insta::assert_snapshot!(["<svg><g></svg>", "<html/>"].map(with).join("\n"), @r"
    warning[invalid-path] at <'art/icon.svg'>: the icon is not valid SVG: expected 'g' tag, not 'svg' at 1:9
    warning[invalid-path] at <'art/icon.svg'>: the icon is not valid SVG: its root element is not `svg`
    ");
    assert_eq!(with("\u{feff}<?xml version='1.0'?><svg xmlns='http://www.w3.org/2000/svg'/>"), "");
}

#[test]
fn a_folder_is_at_fault_only_where_its_name_says_how_it_is_deployed() {
    let in_folder = |folder: &str, lua: &str| {
        let home = Home::with(&[]);
        home.deploy(folder, &format!("ID = \"{}\"\n{lua}", id(1)));
        show(&home.check("latest").findings)
    };
    let (own, other) = (id(1), id(2));
    let faults = [".config/base".to_owned(), format!(".config/{other}"), other.clone()];
    insta::assert_snapshot!(faults.map(|it| in_folder(&it, "")).join("\n"), @r#"
    warning[misplaced-configuration] at <"00000000-0000-0000-0000-000000000001">: the plugin is deployed as "base", and not under its `ID`
    warning[misplaced-configuration] at <"00000000-0000-0000-0000-000000000001">: `ID` is not 00000000-0000-0000-0000-000000000002, under which the plugin is deployed
    warning[misplaced-configuration] at <"00000000-0000-0000-0000-000000000001">: `ID` is not 00000000-0000-0000-0000-000000000002, after which its folder or archive is named
    "#);
    for folder in ["base", &own, &format!(".config/{own}"), &format!(".config/{other}/nested")] {
        assert_eq!(in_folder(folder, ""), "", "{folder}");
    }
    let language =
        "TYPE, IETF_TAG, LANG_NAME, UI_TEXT_CONTENT = 'LANGUAGE', 'de-DE', 'Deutsch', {}";
    assert_eq!(in_folder(&format!(".config/{other}"), language), "");
}

#[test]
fn an_assistant_needs_an_approval_of_its_present_hash() {
    let home = Home::with(&[ASSISTANT]);
    insta::assert_snapshot!(show(&home.check("latest").findings), @"note[unapproved-assistant] at <'ASSISTANT'>: no approval matches this assistant's hash");

    let hash = PluginHash::of_folder(&home.folder("1")).unwrap().as_str().to_lowercase();
    let approval = "CONFIG.SETTINGS['DataAssistantPluginAudit.EnterpriseApprovedPlugins']";
    home.deploy("2", &format!("ID = \"{}\"\n{approval} = {{ '{hash}' }}", id(2)));
    insta::assert_snapshot!(show(&home.check(OLD).findings), @"");

    home.write("1/helper.lua", "-- new");
    let findings = home.check(OLD).findings;
    insta::assert_snapshot!(show(&findings), @"warning[unapproved-assistant] at <'ASSISTANT'>: no approval matches this assistant's hash");
    let hash = PluginHash::of_folder(&home.folder("1")).unwrap();
    assert!(findings[0].help.as_ref().unwrap().contains(hash.as_str()));
}

#[test]
fn an_editable_default_over_a_lock_is_not_editable_in_ai_studio() {
    let lock = "CONFIG.SETTINGS['DataApp.StartPage'] = 'CHAT'\n";
    let default = &format!("{lock}CONFIG.SETTINGS['DataApp.StartPage.AllowUserOverride'] = true\n");
    let stronger = |lua: &str| format!("{lua}PRIORITY = 1");
    let findings = Home::with(&[lock, &stronger(default)]).check("latest").findings;
    insta::assert_snapshot!(show(&findings), @"warning[lock-under-default] at <'CHAT'>: `DataApp.StartPage` is an editable default over a weaker lock");
    insta::assert_snapshot!(findings[0].notes.concat(), @r#"AI Studio applies the lock of "Test" first, which resets the user's choice on every reload"#);
    assert_eq!(judged(&[default, &stronger(lock)], "latest"), "");
    assert_eq!(judged(&[default, &stronger(default)], "latest"), "");
}

#[test]
fn the_old_release_shows_both_texts_of_one_id() {
    let text = |number: u32, priority: u32| {
        format!("PRIORITY = {priority}
            CONFIG.INTRODUCTIONS = {{ {{ Id = id({number}), Title = 'T', Version = '1', Markdown = 'M' }} }}")
    };
    insta::assert_snapshot!(judged(&[&text(7, 0), &text(7, 1)], OLD), @r#"warning[repeated-text] at <id(7)>: `CONFIG.INTRODUCTIONS[1]` has the `Id` of an entry of "Test""#);
    assert_eq!(judged(&[&text(7, 0), &text(7, 1)], "latest"), "");
    assert_eq!(judged(&[&text(7, 0), &text(8, 1)], OLD), "");
}

#[test]
fn a_type_that_ai_studio_lacks_gets_no_lint_but_is_named() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Widget {}

    impl PluginType for Widget {
        const TYPE: &str = "WIDGET";
    }

    let home = Home::with(&[]);
    home.deploy(".config/widget", "ID = id(1)\nTYPE = 'WIDGET'\nHALF = 7 // 2");
    let checker =
        Checker::new(moonkeep_ai_studio::builder().plugin_type::<Widget>().build().unwrap());
    let judged = |target: &str| {
        show(&checker.clone().target(target.parse().unwrap()).check(&[home.folder("")]).findings)
    };
    insta::assert_snapshot!(["latest", OLD].map(judged).join("\n"), @r#"
    note[moonkeep-only] at <'WIDGET'>: AI Studio runs no plugins of the type "WIDGET"
    error[not-in-release] at <'WIDGET'>: AI Studio runs no plugins of the type "WIDGET"
    "#);
}

#[test]
fn lints_run_in_a_plan_and_not_in_a_reload() {
    let home = Home::with(&["HALF = 7 // 2"]);
    let host = home.open();
    assert_eq!(host.findings(), []);
    assert!(show(&host.plan(&Scenario::default()).unwrap().findings).contains("newer-lua"));
}
