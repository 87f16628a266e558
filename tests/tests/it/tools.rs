//! Tool plugins on the command line: grants, switches, settings, trials and removal.

use moonkeep_tests::{Machine, configuration, id, machine};
use serde_json::json;

/// A tool plugin with the base manifest alone. Each tool is its `Id`, then its further fields.
pub(crate) fn tool_plugin(
    number: u32,
    name: &str,
    permissions: &str,
    tools: &[(&str, &str)],
) -> String {
    let entry = |(id, fields): &(&str, &str)| {
        format!("{{ Id = '{id}', Description = 'A test.', {fields} }},\n")
    };
    format!(
        "ID, NAME, VERSION, TYPE = '{}', '{name}', '1.0.0', 'TOOL'\nPERMISSIONS = {{ {permissions} }}\nTOOLS = {{\n{}}}\n",
        id(number),
        tools.iter().map(entry).collect::<String>()
    )
}

pub(crate) const ONE: &str = "Run = function() return 1 end";
const ENV: &str = "Run = function(ctx) return ctx.env end";
const SHELL: &str = "Run = function(ctx) return ctx.shell.exec('echo hi').stdout end";

/// The result as JSON, or the cause and the remedy.
fn run(machine: &Machine, arguments: &[&str]) -> String {
    let run = machine.run(&[&["--json", "tool", "run"], arguments].concat());
    let json = run.json();
    assert_eq!(run.code, i32::from(json.get("result").is_none()), "{run}");
    json.get("result")
        .map_or_else(|| format!("{}; {}", json["error"], json["help"]), |it| it.to_string())
}

fn with_variables() -> Machine {
    let mut machine = machine!();
    ["A", "B"].into_iter().for_each(|name| machine.set_variable(name, "set"));
    machine
}

#[test]
fn the_sample_tools_work() {
    let mut machine = machine!();
    machine.set_variable("PATH", &std::env::var("PATH").unwrap());
    machine.copy_in("fixtures/acme/plugins", "home/plugins");
    insta::assert_snapshot!(machine.run(&["tool", "list"]));

    let table =
        r#"{"columns": ["name", "sum"], "rows": [["=1+1", -2], ["a \"b\", c", 1.5], [null, 0]]}"#;
    let report = machine.json(&["tool", "run", "csv_report", table, "--provider", "Acme Chat"]);
    let csv =
        machine.read(report["artifacts"][0]["path"].as_str().unwrap().trim_start_matches('/'));
    assert_eq!(csv, "name,sum\r\n'=1+1,-2\r\n\"a \"\"b\"\", c\",1.5\r\n,0\r\n");

    let python = ["run_python", r#"{"code": "print(2 ** 70)"}"#, "--provider", "Acme Chat"];
    insta::assert_snapshot!(run(&machine, &python), @r#""plugin.lua:22: shell.runPython: the permission `shell` is missing"; "the user can give it with `plugin grant c4f81b6a-0e93-47d5-b2a8-3d6e5f907c11 shell`""#);
    machine.json(&["plugin", "grant", "Python", "shell"]);
    let answer = run(&machine, &python);
    if cfg!(target_os = "linux") {
        assert_eq!(answer, "\"1180591620717411303424\"");
    } else {
        assert!(answer.contains("programs cannot be confined here"), "{answer}");
    }
}

#[test]
fn a_new_plugin_is_clean_and_runs_without_being_installed() {
    let machine = machine!();
    machine.json(&["plugin", "new", "tool", "mine"]);
    machine.json(&["check", "mine", "--strict"]);
    assert!(machine.read("mine/.definitions.luacats").contains("---@class ToolContext"));
    assert_eq!(run(&machine, &["greet", "--plugin", "mine"]), r#"{"text":"Hello, world!"}"#);
    assert_eq!(machine.json(&["tool", "list"]), json!([]));
    let piped = machine.run_with_input(
        &["tool", "run", "greet", "-", "--plugin", "mine"],
        "\u{feff}{\"name\": \"Ada\"}\r\n",
    );
    assert!(piped.stdout.contains("Hello, Ada!") && piped.stderr.is_empty(), "{piped}");
    let needless = machine.run(&["tool", "run", "greet", "--plugin", "mine", "--allow", "shell"]);
    assert!(needless.stderr.contains("the plugin does not ask for `shell`"), "{needless}");
}

#[test]
fn an_update_that_asks_for_more_needs_a_new_grant() {
    let machine = with_variables();
    machine.install("p", tool_plugin(1, "P", "'env:A'", &[("env", ENV)]));
    assert_eq!(run(&machine, &["env"]), "{}");
    insta::assert_snapshot!(machine.run(&["plugin", "grant", "P", "env:A", "env:B"]), @r"
    exit 1
    --- stderr
    error: the plugin does not ask for `env:B`
    help: it asks for `env:A`
    ");
    machine.json(&["plugin", "grant", "P", "env:A"]);

    machine.install("p", tool_plugin(1, "P", "'env:A', 'env:B'", &[("env", ENV)]));
    assert_eq!(run(&machine, &["env"]), r#"{"A":"set"}"#);
    machine.json(&["plugin", "grant", "P", "env:B"]);
    insta::assert_snapshot!(machine.run(&["plugin", "revoke", "P", "env:A"]), @r"
    exit 0
    The plugin's permissions are now:
      holds: env:B
      not granted: env:A
    ");
    assert_eq!(run(&machine, &["env"]), r#"{"B":"set"}"#);
}

#[test]
fn the_cap_holds_for_deployed_granted_and_tried_plugins() {
    let machine = with_variables();
    let asks = "'env:A', 'env:B', 'shell', 'net:*.example.org'";
    machine.deploy("d", tool_plugin(1, "D", asks, &[("deployed", ENV), ("shell", SHELL)]));
    machine.install("l", tool_plugin(2, "L", asks, &[("local", ENV)]));
    machine.write("t/plugin.lua", tool_plugin(3, "T", asks, &[("tried", ENV)]));
    machine.json(&["plugin", "grant", "L", "env:A", "env:B"]);
    let all = || {
        ["deployed", "local", "tried"]
            .map(|it| run(&machine, &[it, "--plugin", "t", "--allow", "env:A,env:B"]))
    };
    assert_eq!(all(), [r#"{"A":"set","B":"set"}"#; 3]);
    assert_eq!(run(&machine, &["tried", "--plugin", "t"]), "{}");

    let cap = |list: &str| {
        machine.deploy(
            "cap",
            configuration(9, "Cap", &format!("S['ToolPlugins.AllowedPermissions'] = {list}")),
        )
    };
    cap("{ 'env:B', 'net:api.example.org' }");
    assert_eq!(all(), [r#"{"B":"set"}"#; 3]);
    assert_eq!(
        machine.json(&["tool", "list"])[0]["permissions"]["held"],
        json!(["env:B", "net:api.example.org"])
    );
    insta::assert_snapshot!(run(&machine, &["shell"]), @r#""plugin.lua:5: shell.exec: the permission `shell` is missing"; "`ToolPlugins.AllowedPermissions` does not allow it; ask your administrator""#);
    assert_eq!(machine.run(&["plugin", "grant", "L", "shell"]).code, 1);
    assert_eq!(machine.run(&["plugin", "revoke", "D", "env:B"]).code, 1);
    cap("{ 'env:B', 'shel' }");
    assert_eq!(all(), [r#"{"B":"set"}"#; 3], "a slip keeps the last good cap");
    cap("{}");
    assert_eq!(all(), ["{}"; 3]);
}

#[test]
fn a_tried_folder_cannot_pass_for_the_organizations() {
    let machine = machine!();
    machine.deploy("d", tool_plugin(1, "D", "", &[("one", ONE)]));
    let impostor =
        |number| tool_plugin(number, "T", "", &[("one", "Run = function() return 2 end")]);
    machine.write("t/plugin.lua", impostor(2) + "PRIORITY = 999");
    assert_eq!(run(&machine, &["one", "--plugin", "t"]), "1");
    machine.write("t/plugin.lua", impostor(1));
    assert!(run(&machine, &["one", "--plugin", "t"]).contains("the organization has a plugin"));
    machine.write("t/plugin.lua", impostor(2));
    machine.deploy("c", configuration(9, "C", "S['DataApp.AllowUserToImportPlugins'] = false"));
    assert!(run(&machine, &["one", "--plugin", "t"]).contains("not permitted"));
}

#[test]
fn the_list_gives_the_reason_for_each_tool_that_is_held_back() {
    let machine = machine!();
    let tools = [
        ("banned", ONE),
        ("broken", "Run = 1"),
        ("get", &format!("Collection = 'files', {ONE}")),
        ("put", &format!("Collection = 'files', {ONE}")),
        ("keyed", &format!("Settings = {{ key = {{ Secret = true, Required = true }} }}, {ONE}")),
        ("private", &format!("MinimumConfidence = 'HIGH', {ONE}")),
    ];
    machine.install("p", tool_plugin(1, "P", "", &tools));
    machine.deploy("c", configuration(9, "C", "S['DataTools.DisabledToolIds'] = { 'banned' }"));
    assert_eq!(machine.json(&["tool", "off", "get"])["tools"], json!(["get", "put"]));
    insta::assert_snapshot!(machine.run(&["tool", "list"]));
    for (tool, _) in tools {
        assert_ne!(run(&machine, &[tool]), "1");
    }
    assert_eq!(machine.run(&["tool", "on", "banned"]).code, 1);
    machine.json(&["tool", "on", "files"]);
    assert_eq!(run(&machine, &["put"]), "1");
}

#[test]
fn a_setting_is_the_lock_then_the_users_then_the_defaults() {
    let machine = machine!();
    let tool = "Settings = { region = { Default = 'tool' } }, Run = function(ctx) return ctx.config.region end";
    machine.install("p", tool_plugin(1, "P", "", &[("t", tool)]));
    let manage = |table: &str, value: &str| {
        machine.deploy(
            "c",
            configuration(
                9,
                "C",
                &format!("S['DataTools.{table}ToolSettings'] = {{ ['t.region'] = '{value}' }}"),
            ),
        );
    };
    assert_eq!(run(&machine, &["t"]), "\"tool\"");
    manage("Default", "default");
    assert_eq!(run(&machine, &["t"]), "\"default\"");
    machine.json(&["tool", "set", "t.region", "user"]);
    assert_eq!(run(&machine, &["t"]), "\"user\"");
    manage("Locked", "lock");
    assert_eq!(run(&machine, &["t"]), "\"lock\"");
    assert_eq!(machine.run(&["tool", "set", "t.region", "other"]).code, 1);
    machine.withdraw("c");
    assert_eq!(run(&machine, &["t"]), "\"user\"");
    assert_eq!(machine.json(&["tool", "set", "t.region", "--reset"])["value"], "tool");
}

#[test]
fn a_secret_reaches_its_tool_and_nothing_else() {
    let mut machine = machine!();
    let keyed = "Settings = { key = { Secret = true } }, Run = function(ctx, params)
        if params.fail then print(ctx.config.key) error('bad key ' .. ctx.config.key) end
        return { key = ctx.config.key and ctx.config.key:upper() } end";
    machine.install("p", tool_plugin(1, "P", "", &[("a", keyed), ("b", keyed)]));
    assert_eq!(machine.run_with_input(&["tool", "set", "a.key"], "hunter2\n").code, 0);
    assert_eq!([run(&machine, &["a"]), run(&machine, &["b"])], [r#"{"key":"HUNTER2"}"#, "{}"]);
    let failure = machine.run(&["-v", "tool", "run", "a", r#"{"fail": true}"#]).to_string();
    let shown =
        [failure, machine.json(&["tool", "list"]).to_string(), machine.read("home/tools.json")];
    assert!(
        shown[0].contains("bad key [secret]") && !shown.concat().contains("hunter2"),
        "{shown:?}"
    );

    let secret = machine.run(&["secret", "generate"]).stdout;
    machine.set_variable("MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET", secret.trim());
    let lock = |value: &str| {
        machine.deploy(
            "c",
            configuration(
                9,
                "C",
                &format!("S['DataTools.LockedToolSettings'] = {{ ['b.key'] = '{value}' }}"),
            ),
        );
    };
    lock(machine.run_with_input(&["secret", "encrypt"], "managed").stdout.trim());
    let local = run(&machine, &["b"]);
    assert!(local.contains("only to the plugins that it deploys"), "{local}");
    machine.deploy("p", machine.read("home/plugins/p/plugin.lua"));
    assert_eq!(run(&machine, &["b"]), r#"{"key":"MANAGED"}"#);
    lock("in the clear");
    assert!(run(&machine, &["b"]).contains("not configured"));
}

#[test]
fn removal_warns_exports_and_leaves_nothing_to_a_successor() {
    let machine = with_variables();
    let count = "Settings = { key = { Secret = true } }, Run = function(ctx)
        ctx.storage.set('n', ctx.storage.get('n', 0) + 1)
        return { ctx.storage.get('n'), ctx.env.A or false, ctx.config.key or false } end";
    let source = tool_plugin(1, "P", "'env:A'", &[("count", count)]);
    machine.install("p", &source);
    machine.json(&["plugin", "grant", "P", "env:A"]);
    assert_eq!(machine.run(&["tool", "set", "count.key", "hunter2"]).code, 2);
    machine.run_with_input(&["tool", "set", "count.key"], "hunter2");
    assert_eq!(run(&machine, &["count"]), r#"[1,"set","[secret]"]"#);

    insta::assert_snapshot!(machine.run(&["plugin", "remove", "P"]), @r"
    exit 1
    --- stderr
    This clears the plugin's storage, files, artifacts and documents. To keep its storage, add `--export FILE`.
    error: nothing was changed, because this needs your consent
    help: run it again with `--yes`
    ");
    machine.write("taken.json", "mine");
    assert_eq!(machine.run(&["plugin", "remove", "P", "--yes", "--export", "taken.json"]).code, 1);
    machine.json(&["plugin", "remove", "P", "--yes", "--export", "kept.json"]);
    assert_eq!(machine.read("kept.json"), "{\n  \"n\": 1\n}\n");
    assert!(!machine.read("home/secrets.json").contains("hunter2"));
    machine.install("p", &source);
    assert_eq!(run(&machine, &["count"]), "[1,false,false]");
}

#[test]
fn a_local_plugin_and_the_organizations_share_nothing_through_their_id() {
    let machine = machine!();
    let keep = "Settings = { key = { Secret = true } }, Run = function(ctx, params)
        if params.text then
            ctx.storage.set('a', params.text) ctx.fs.writeFile('a', params.text)
        end
        local file = ctx.fs.exists('a') and ctx.fs.readFile('a')
        return { ctx.storage.get('a', false), file, ctx.config.key and ctx.config.key:lower() or false } end";
    let source = tool_plugin(1, "P", "", &[("keep", keep)]);
    let kept = || run(&machine, &["keep"]);
    let keep = |text: &str| {
        machine.run_with_input(&["tool", "set", "keep.key"], text.to_uppercase());
        run(&machine, &["keep", &json!({ "text": text }).to_string()]);
        assert_eq!(kept(), json!([text, text, text]).to_string());
    };
    const NOTHING: &str = "[false,false,false]";

    machine.install("p", &source);
    keep("mine");
    machine.deploy("p", &source);
    assert_eq!(kept(), NOTHING);
    keep("theirs");
    machine.withdraw("p");
    assert_eq!(kept(), r#"["mine","mine","mine"]"#);

    machine.deploy("p", &source);
    machine.json(&["plugin", "remove", &id(1), "--yes"]);
    assert_eq!(kept(), r#"["theirs","theirs","theirs"]"#);
    // Both at once, so that no pass sees the ID gone.
    machine.withdraw("p");
    machine.install("p", &source);
    assert_eq!(kept(), NOTHING);

    machine.json(&["plugin", "remove", &id(1), "--yes"]);
    for folder in ["home/tool-files", "home/tool-storage"] {
        let left = machine.path(folder).read_dir().unwrap().map(|it| it.unwrap().file_name());
        let is_theirs = left.map(|name| name.to_string_lossy().contains(".organization"));
        assert_eq!(is_theirs.collect::<Vec<_>>(), [true], "{folder}");
    }
}

#[test]
fn a_secret_is_masked_in_an_address_too() {
    let machine = machine!();
    let fail = "Settings = { key = { Secret = true } }, Run = function(ctx)
        return nil, 'failed ?k=' .. ctx.http.escape(ctx.config.key) end";
    machine.install("p", tool_plugin(1, "P", "", &[("fetch", fail)]));
    machine.run_with_input(&["tool", "set", "fetch.key"], "a/b+c=");
    assert_eq!(
        machine.run(&["--json", "tool", "run", "fetch"]).json()["error"],
        "failed ?k=[secret]"
    );
}

#[test]
fn the_choices_of_a_newer_release_are_refused_and_stay() {
    let machine = machine!();
    machine.install("p", tool_plugin(1, "P", "'shell'", &[("one", ONE)]));
    machine.write("home/tools.json", r#"{"format": 2}"#);
    assert!(run(&machine, &["one"]).contains("has format 2"));
    assert_eq!(machine.run(&["plugin", "grant", "P", "shell"]).code, 1);
    assert_eq!(machine.read("home/tools.json"), r#"{"format": 2}"#);
}

#[test]
fn an_import_knows_the_installed_tools() {
    let machine = machine!();
    machine.install("p", tool_plugin(1, "P", "", &[("here", ONE)]));
    let template = json!({ "Name": "T", "SystemPrompt": "s", "ToolIds": ["here", "absent"] });
    machine.json(&["object", "add", "CHAT_TEMPLATES", &template.to_string()]);
    machine.json(&["set", "DataApp.ShowAdminSettings", "true"]);
    machine.write("t.lua", machine.run(&["export", "CHAT_TEMPLATES", "T"]).stdout);
    let hints = machine.json(&["import", "t.lua", "--dry-run"])["hints"].to_string();
    assert!(hints.contains("`absent` cannot be used") && !hints.contains("`here`"), "{hints}");
}
