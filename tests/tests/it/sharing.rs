//! `export`, `import` and `secret`.

use moonkeep_tests::{Machine, configuration, id, machine};
use serde_json::json;

const VARIABLE: &str = "MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET";
const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
/// `sk-test` under that key.
const SEALED: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=";

fn profile(actions: &str) -> String {
    format!(
        "CONFIG[\"PROFILES\"][#CONFIG[\"PROFILES\"]+1] = {{\n    [\"Id\"] = \"{}\",\n    \
         [\"Name\"] = \"Editor\",\n    [\"NeedToKnow\"] = \"\",\n    [\"Actions\"] = {actions},\n}}\n",
        id(7)
    )
}

fn provider(key: &str) -> String {
    format!(
        r#"CONFIG["LLM_PROVIDERS"][#CONFIG["LLM_PROVIDERS"]+1] = {{
    ["Id"] = "{}", ["InstanceName"] = "Gateway", ["UsedLLMProvider"] = "SELF_HOSTED",
    ["Host"] = "VLLM", ["Hostname"] = "https://llm.example.org",
    ["Model"] = {{ ["Id"] = "m", ["DisplayName"] = "M" }},
    ["APIKey"] = {key},
}}"#,
        id(7)
    )
}

fn with_key() -> Machine {
    let mut machine = machine!();
    machine.set_variable(VARIABLE, KEY);
    machine
}

#[test]
fn an_exported_file_imports_with_every_character() {
    let (sender, receiver) = (machine!(), machine!());
    let actions = "\nGrüße \u{1b}[31m ]] C:\\new\ttable";
    let fields = json!({ "Name": "Editor", "NeedToKnow": "a\r\nb", "Actions": actions });
    sender.json(&["object", "add", "PROFILES", &fields.to_string()]);
    sender.json(&["set", "DataApp.ShowAdminSettings", "true"]);
    receiver.write("editor.lua", sender.run(&["export", "PROFILES", "Editor"]).stdout);

    let report = receiver.json(&["import", "editor.lua", "--yes"]);
    assert_eq!((&report["table"], &report["saved"]), (&json!("PROFILES"), &json!(true)));
    let saved = &receiver.json(&["object", "list", "PROFILES"])[0];
    assert_eq!((&saved["id"], &saved["fields"]), (&report["id"], &fields));
}

#[test]
fn without_consent_an_import_only_shows_what_it_would_do() {
    let (machine, pasted) = (with_key(), provider(&format!("{SEALED:?}")));
    insta::assert_snapshot!(machine.run_with_input(&["import", "-"], &pasted));
    let unasked = machine.run_with_input(&["--json", "import", "-"], &pasted);
    let dry = machine.run_with_input(&["--json", "import", "-", "--dry-run"], &pasted);
    assert_eq!((unasked.code, &unasked.json()["saved"]), (1, &json!(false)));
    assert_eq!((dry.code, &dry.json()["saved"]), (0, &json!(false)));
    assert_eq!(machine.json(&["object", "list", "LLM_PROVIDERS"]), json!([]));
    assert_eq!(machine.json(&["secret", "list"]), json!([]));
}

#[test]
fn what_pasting_does_to_a_snippet_is_refused_with_place_cause_and_remedy() {
    let (machine, sound) = (machine!(), profile("\"Be brief.\""));
    let pastes = [
        format!("```lua\n{sound}```\n"),
        profile("“Be brief.”"),
        sound.replace(" = \"Editor", " =\u{a0}\"Editor"),
        sound[..sound.len() - 9].to_owned(),
        sound.repeat(2),
        profile(r#""C:\php""#),
        profile(&["\"a\""; 300].join(" .. ")),
        profile(&("{".repeat(300) + &"}".repeat(300))),
        profile("os.execute('touch ran')"),
        profile("7"),
        sound.replace("PROFILES", "PROFILE"),
        format!("-- For you.\n{}", provider("\"\"")),
        provider("\"sk-live\" .. \"more\""),
        "sk-live".to_owned(),
        String::new(),
        " ".repeat(5 << 20),
    ];
    let refusals = pastes.map(|pasted| {
        machine.write("pasted.lua", pasted);
        let run = machine.run(&["import", "pasted.lua", "--table", "PROFILES", "--yes"]);
        assert!(run.code == 1 && !run.stderr.contains("sk-live"), "{run}");
        run.stderr
    });
    insta::assert_snapshot!(refusals.join("\n"));
    assert_eq!(machine.json(&["object", "list", "PROFILES"]), json!([]));
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_change_nothing() {
    let (machine, clean) = (machine!(), profile("[[two\nlines]]"));
    let windows = format!("\u{feff}\r\n\r\n{}\r\n", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [clean.into_bytes(), windows.into_bytes(), utf16] {
        let report = machine.run_with_input(&["--json", "import", "-", "--yes"], bytes).json();
        assert_eq!(report["fields"]["Actions"], "two\nlines");
    }
}

#[test]
fn a_policy_file_with_the_bare_secret_is_named_as_the_cause() {
    let machine = machine!();
    let secret = machine.run(&["secret", "generate"]).stdout;
    machine.write("etc/mindwork-ai-studio/config_encryption_secret.yaml", &secret);
    insta::assert_snapshot!(machine.run_with_input(&["secret", "encrypt"], "sk-test"), @r"
    exit 1
    --- stderr
    error: etc/mindwork-ai-studio/config_encryption_secret.yaml: this line is malformed, so the file is ignored
    help: write `key: value`, without `---`, a comment after it or a lone quote; the key is `config_encryption_secret`
    ");
}

#[test]
fn an_administrator_encrypts_a_key_that_the_fleet_reveals() {
    let mut machine = machine!();
    insta::assert_snapshot!(machine.run_with_input(&["secret", "encrypt"], "sk-test"), @r"
    exit 1
    --- stderr
    error: this machine does not have the organization's secret
    help: put the line `config_encryption_secret: SECRET` in etc/mindwork-ai-studio/config_encryption_secret.yaml, or set MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET
    ");
    machine.set_variable(VARIABLE, machine.run(&["secret", "generate"]).stdout.trim());

    for (target, prefix) in [("latest", "ENC:v2:"), ("26.8.1", "ENC:v1:")] {
        let run = machine.run_with_input(&["secret", "encrypt", "--target", target], "sk-ü\r\n");
        assert!(run.stdout.starts_with(prefix), "{run}");
        let entry = provider(&format!("{:?}", run.stdout.trim()));
        machine.deploy(
            &id(1),
            configuration(1, "Base", &format!("CONFIG.LLM_PROVIDERS = {{}}\n{entry}")),
        );
        assert_eq!(
            machine.json(&["check", "--decrypt", "home/plugins/.config"])["findings"],
            json!([])
        );
        assert_eq!(
            machine.run(&["secret", "show", "LLM_PROVIDERS", "Gateway", "APIKey"]).stdout,
            "sk-ü\n"
        );
    }
    machine.set_variable(VARIABLE, "");
    assert_eq!(machine.run(&["check", "--strict", "home/plugins/.config"]).code, 0);
    assert_eq!(machine.run(&["check", "--decrypt", "home/plugins/.config"]).code, 1);
}

#[test]
fn the_users_secret_is_set_shown_listed_and_removed() {
    let machine = machine!();
    let imported = machine.run_with_input(&["--json", "import", "-", "--yes"], provider("\"\""));
    let secret = |verb, input| {
        machine.run_with_input(&["secret", verb, "LLM_PROVIDERS", "Gateway", "APIKey"], input)
    };
    let runs = [
        secret("set", "\n"),
        machine.run(&["secret", "set", "LLM_PROVIDERS", "Gateway", "APIKey", "sk-mine"]),
        machine.run(&["secret", "show", "LLM_PROVIDERS", "Gateway", "Token"]),
        secret("set", "sk-mine\n"),
        machine.run(&["secret", "list"]),
        secret("show", ""),
        secret("remove", ""),
        secret("remove", ""),
        secret("show", ""),
    ];
    let session = runs.map(|run| run.to_string()).join("\n");
    insta::assert_snapshot!(session.replace(imported.json()["id"].as_str().unwrap(), &id(7)));
}

/// Elsewhere the keyring is part of the system, and this would write to the real one.
#[cfg(target_os = "linux")]
#[test]
fn without_a_keyring_the_error_names_the_file_store_and_nothing_is_imported() {
    let mut machine = with_key();
    machine.set_variable("MOONKEEP_SECRETS", "keyring");
    let no_bus = format!("unix:path={}", machine.path("no-bus").display());
    machine.set_variable("DBUS_SESSION_BUS_ADDRESS", &no_bus);
    let run = machine.run_with_input(&["import", "-", "--yes"], provider(&format!("{SEALED:?}")));
    assert!(run.code == 1 && run.stderr.contains("MOONKEEP_SECRETS=file"), "{run}");
    assert_eq!(machine.json(&["object", "list", "LLM_PROVIDERS"]), json!([]));
}
