//! The real output of every command with `--json`, held against its published schema.

use std::collections::BTreeSet;
use std::io::{BufRead as _, BufReader};
use std::process::Stdio;

use moonkeep_tests::{CONFIGS, Machine, PageServer, Server, configuration, machine};
use serde_json::{Value as Json, json};

const ENCRYPTION_SECRET: &str = "MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET";

/// Runs commands, and remembers which of them and which schemas it has seen.
struct Tour {
    machine: Machine,
    schemas: Json,
    commands_seen: Vec<String>,
    schemas_seen: BTreeSet<String>,
}

impl Tour {
    /// Runs `line`, whose words are split at spaces, and validates what it prints.
    #[track_caller]
    fn run(&mut self, schema: &str, line: &str) -> Json {
        self.run_with_input(schema, line, "")
    }

    #[track_caller]
    fn run_with_input(&mut self, schema: &str, line: &str, input: &str) -> Json {
        let words: Vec<&str> = line.split(' ').chain(["--json"]).collect();
        let run = self.machine.run_with_input(&words, input);
        let is_failure = schema == "failure";
        assert_eq!(run.json()["error"].is_string(), is_failure, "{line}:\n{run}");
        self.validate(schema, &run.json());
        self.commands_seen.extend((!is_failure).then(|| line.to_owned()));
        run.json()
    }

    #[track_caller]
    fn validate(&mut self, schema: &str, output: &Json) {
        let name = format!("output/{schema}");
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        let validator = options.build(&self.schemas[&name]).expect(&name);
        let faults =
            validator.iter_errors(output).map(|it| format!("{}: {it}", it.instance_path()));
        assert_eq!(faults.collect::<Vec<_>>(), [""; 0], "{name}");
        assert!(*output != Json::Array(Vec::new()), "an empty list says nothing about {name}");
        self.schemas_seen.insert(name);
    }

    fn assert_complete(&self) {
        let commands = self.machine.commands();
        let is_seen = |command: &String| {
            self.commands_seen.iter().any(|it| format!("{it} ").starts_with(&format!("{command} ")))
        };
        let schemas = self.schemas.as_object().unwrap().keys();
        let schemas =
            schemas.filter(|it| it.starts_with("output/") && !self.schemas_seen.contains(*it));
        let missed: Vec<_> = commands.iter().filter(|it| !is_seen(it)).chain(schemas).collect();
        assert!(missed.is_empty(), "add a line to {} for each of {missed:?}", file!());
    }
}

#[test]
fn every_command_prints_what_its_schema_says() {
    let machine = machine!();
    machine.copy_in("fixtures/acme", "home");
    let body = "S['DataApp.ShowAdminSettings'] = true S['DataApp.StartPgae'] = 1";
    machine.deploy("admin", configuration(9, "Admin", body));
    let schemas = machine.json(&["contract", "schema"]);
    let mut tour =
        Tour { machine, schemas, commands_seen: Vec::new(), schemas_seen: BTreeSet::new() };

    judging(&mut tour);
    settings_and_objects(&mut tour);
    secrets(&mut tour);
    plugins(&mut tour);
    tools(&mut tour);
    knowledge(&mut tour);
    deployment(&mut tour);
    contracts(&mut tour);
    tour.assert_complete();
}

fn judging(tour: &mut Tour) {
    tour.machine.write("broken/plugin.lua", "ID = ");
    tour.run("check", "check home/plugins/.config broken");
    tour.run("report", "plan");
    tour.run("report", "plan --with broken --without Admin");
    tour.run("report", "plan --from broken --to home/plugins/.config");
    tour.run("plans", "plan --from broken --to broken --each home/plugins/.config");
    tour.run("report", "apply");
    tour.run("assistants", "assistant list");
    tour.run("assistant-request", "assistant run Minutes --click example");
    tour.run("status", "status");
    tour.run("status", "status --files");
}

fn settings_and_objects(tour: &mut Tour) {
    tour.run("backup", "backup before.zip");
    tour.run("settings", "get");
    tour.run("setting", "get DataApp.StartPage");
    tour.run("setting", "set DataApp.IsSavingEnergy true");
    tour.run("explain", "explain DataApp.StartPage");
    tour.run("matches", "explain provider");
    let installed = r#"{"Version": "V6", "App": {"ShowVision": false}, "EnabledPlugins": ["a"]}"#;
    tour.machine.write("studio/settings.json", installed);
    tour.run("adoption", "adopt studio --yes");
    assert_eq!(tour.machine.read("studio/settings.json"), installed);
    tour.run("setting", "reset DataApp.IsSavingEnergy");
    tour.run("failure", "set DataApp.IsSavingEnergy perhaps");

    tour.run("object", "object add PROFILES Name=Editor NeedToKnow= Actions=");
    tour.run("object", "object edit PROFILES Editor Actions=Shorten");
    tour.run("objects", "object list PROFILES");
    tour.run("export", "export PROFILES Editor");
    let snippet = tour.machine.run(&["export", "PROFILES", "Editor"]).stdout;
    tour.run("object", "object remove PROFILES Editor");
    tour.run_with_input("import", "import - --dry-run", &snippet);
    tour.run_with_input("import", "import - --yes", &snippet);

    let infos = tour.run("infos", "info list");
    tour.run("info", &format!("info accept {}", infos[0]["id"].as_str().unwrap()));
    tour.run("restore", "restore before.zip --yes");
}

fn secrets(tour: &mut Tour) {
    let secret = tour.run("secret-value", "secret generate");
    tour.machine.set_variable(ENCRYPTION_SECRET, secret["value"].as_str().unwrap());
    let encrypted = tour.run_with_input("secret-value", "secret encrypt", "key");
    tour.machine.write("old.txt", secret["value"].as_str().unwrap());
    tour.machine.write("new.txt", tour.machine.run(&["secret", "generate"]).stdout);
    tour.machine.write("keys.lua", encrypted["value"].as_str().unwrap());
    tour.run("rotation", "secret rotate keys.lua --from old.txt --to new.txt");
    // Acme forbids providers of one's own, and limits the tools.
    std::fs::remove_dir_all(tour.machine.path("home/plugins/.config")).unwrap();
    let fields = r#"InstanceName=Own UsedLLMProvider=OPEN_AI Host=NONE Hostname= Model={"Id":"a","DisplayName":"A"}"#;
    tour.run("object", &format!("object add LLM_PROVIDERS {fields}"));
    tour.run_with_input("secret-change", "secret set LLM_PROVIDERS Own APIKey", "key");
    tour.run("secrets", "secret list");
    tour.run("secret-value", "secret show LLM_PROVIDERS Own APIKey");
    tour.run("secret-change", "secret remove LLM_PROVIDERS Own APIKey");
}

fn plugins(tour: &mut Tour) {
    tour.run("plugin-new", "plugin new LANGUAGE german");
    tour.run("hash", "plugin hash german");
    tour.run("pack", "plugin pack german --output german.mwplugin");
    tour.run("key", "plugin keygen it.key");
    tour.run("signature", "plugin sign german.mwplugin --key it.key");
    tour.machine.write("base/plugin.lua", configuration(1, "Base", ""));
    tour.run("packs", "plugin pack german base --sign it.key");
    tour.run("install", "plugin install german.mwplugin --yes");
    tour.run("plugins", "plugin list");
    tour.run("plugin", "plugin disable german");
    tour.run("plugin", "plugin enable german");
    tour.run("report", "plugin remove german");
}

fn tools(tour: &mut Tour) {
    let folder = "home/plugins/greeter";
    tour.run("plugin-new", &format!("plugin new TOOL {folder}"));
    tour.run("plugin-test", &format!("plugin test {folder}"));
    let file = format!("{folder}/plugin.lua");
    let source = tour.machine.read(&file).replace("PERMISSIONS = {}", "PERMISSIONS = { 'env:A' }");
    tour.machine.write(&file, source);
    tour.run("grants", "plugin grant greeter env:A");
    tour.run("tool-setting", "tool set greet.greeting Hi");
    tour.run("tool-setting", "tool set greet.greeting --reset");
    tour.run("tool-switch", "tool off greet");
    tour.run("failure", "tool run greet");
    tour.run("tool-switch", "tool on greet");
    tour.run("tools", "tool list");
    tour.run("tool-answer", "tool run greet");
    tour.run("mcp-config", "mcp --print-config");
    tour.run("grants", "plugin revoke greeter env:A");
}

fn knowledge(tour: &mut Tour) {
    tour.machine.write("handbook/leave.md", "Everyone gets thirty days of paid vacation.");
    tour.machine.write("handbook/logo.png", [0x89, b'P', b'N', b'G']);
    tour.run("knowledge-addition", "knowledge add handbook");
    tour.run("knowledge-documents", "knowledge list");
    tour.run("knowledge-hits", "knowledge search vacation");
    tour.run("tool-answer", r#"tool run semantic_search {"query":"vacation"}"#);
    tour.run("knowledge-removal", "knowledge remove handbook");
}

fn deployment(tour: &mut Tour) {
    let server = Server::start();
    server.upload(1, &configuration(1, "Served", "S['DataApp.AddressForm'] = 'INFORMAL'"));
    tour.machine.set_variable(CONFIGS, &server.assigning(&[1]));
    tour.run("sync", "sync");
    let report = tour.run("device-report", "report");
    tour.machine.write("report.json", report.to_string());
    tour.run("fleet", "fleet report.json it.pub");
    tour.run("status", "status");

    server.upload(1, &configuration(1, "Served", "S['DataApp.AddressForm'] = 'FORMAL'"));
    let mut command = tour.machine.command(&["watch", "--json", "--interval", "1"]);
    let mut watch = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut events, mut awaited) = (Vec::new(), vec!["start", "sync", "reload"]);
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    while !awaited.is_empty() {
        let event: Json = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        awaited.retain(|kind| event["event"] != *kind);
        events.push(event);
    }
    watch.kill().and_then(|()| watch.wait()).unwrap();
    events.iter().for_each(|event| tour.validate("watch", event));
    tour.commands_seen.push("watch".to_owned());

    tour.validate("ui", &json!({ "url": PageServer::start(&tour.machine, &[]).link }));
    tour.commands_seen.push("ui".to_owned());
}

fn contracts(tour: &mut Tour) {
    for (name, schema) in tour.run("schemas", "contract schema").as_object().unwrap() {
        assert!(jsonschema::draft202012::meta::is_valid(schema), "{name}");
    }
    tour.run("schema", "contract schema output/check");
    tour.run("schema-list", "contract schema --list");
    tour.run("generated", "contract lua");
    tour.run("generated", "contract markdown");
    tour.run("generated", "completions bash");

    let stored = serde_json::from_str(&tour.machine.read("home/settings.json")).unwrap();
    jsonschema::draft202012::validate(&tour.schemas["file/settings"], &stored).unwrap();
}
