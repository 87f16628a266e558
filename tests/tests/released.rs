//! Homes and backups that releases wrote, and what those releases answered about them.
//!
//! `cargo xtask generate --baseline` records this version's, unless they exist.

use std::{env, fs};

use moonkeep_contract::check;
use moonkeep_tests::{
    CONFIGS, Machine, Server, configuration, copy, id, machine, plugin, repository,
};
use serde_json::{Value as Json, json};

/// Has a folder for each release, with `home/`, `backup.zip` and `answers.json`.
const RELEASES: &str = "fixtures/released/homes";

const KEY_VARIABLE: &str = "MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET";
/// The bytes 0 to 31.
const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";

const TOOLS: &str = r#"
PERMISSIONS = { "rag" }
local Settings = { city = {}, token = { Secret = true } }
TOOLS = {
    { Id = "keep", Description = "Stores something everywhere.", Run = function(ctx)
        ctx.storage.set("visits", { count = 3, cities = { "Köln", "Zürich" } })
        ctx.fs.writeFile("notes/a.txt", "A file")
        ctx.fs.saveArtifact("report.csv", "a,b")
        ctx.rag.ingest("minutes", "The board met in spring.")
        return "kept"
    end },
    { Id = "recall", Description = "Reads it back.", Settings = Settings, Run = function(ctx)
        return {
            visits = ctx.storage.get("visits"),
            file = ctx.fs.readFile("notes/a.txt"),
            artifacts = #ctx.fs.listArtifactFiles(),
            passage = ctx.rag.search("board")[1].text,
            city = ctx.config.city,
            token = ctx.config.token and ctx.config.token:upper(),
        }
    end },
}"#;

/// The questions that this version records. A later build is asked those in `answers.json`.
const QUESTIONS: &[(&str, &[&str])] = &[
    (
        "as it is",
        &["secret show LLM_PROVIDERS Own APIKey", "secret show LLM_PROVIDERS Theirs APIKey"],
    ),
    ("as it is", &["info list", "secret list", "status"]),
    ("as it is", ABOUT_THE_USER),
    ("without the organization", ABOUT_THE_USER),
    ("restored elsewhere", ABOUT_THE_USER),
];

const ABOUT_THE_USER: &[&str] = &[
    "get DataApp.StartPage",
    "get DataApp.UpdateInterval",
    "get DataApp.EnabledPreviewFeatures",
    "get DataApp.ShowVision",
    "object list PROFILES",
    "object list LLM_PROVIDERS",
    "plugin list",
    "tool list",
    "tool run recall",
    "knowledge list",
    "knowledge search vacation",
];

fn words(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}

fn provider(name: &str) -> Json {
    json!({
        "InstanceName": name, "UsedLLMProvider": "OPEN_AI", "Host": "NONE", "Hostname": "",
        "Model": { "Id": "gpt-5", "DisplayName": "GPT-5" },
    })
}

/// A user's month with the app, under an organization that arrives halfway.
fn lived_in() -> Machine {
    let (mut machine, server) = (machine!(), Server::start());
    machine.set_variable(KEY_VARIABLE, KEY);
    machine.set_variable(CONFIGS, &server.assigning(&[1]));
    let with_input = |command: &str, input: &str| {
        let run = machine.run_with_input(&words(command), input);
        assert_eq!(run.code, 0, "{command}:\n{run}");
        run.stdout
    };
    let run = |commands: &str| commands.lines().for_each(|it| drop(with_input(it.trim(), "")));

    machine.write("handbook.md", "# Leave\n\nEveryone has 30 days of paid vacation.\n");
    machine.install("keeper", plugin(2, "Keeper", "TOOL", TOOLS));
    machine.install("shelved", plugin(3, "Shelved", "TOOL", "TOOLS = {}"));
    machine.install("plain", configuration(4, "Plain", "S['DataApp.ShowVision'] = false"));
    machine.json(&["object", "add", "LLM_PROVIDERS", &provider("Own").to_string()]);
    with_input("secret set LLM_PROVIDERS Own APIKey", "the user's key");
    with_input("tool set recall.token", "the tool's token");
    run(r#"set DataApp.StartPage SETTINGS
        set DataApp.EnabledPreviewFeatures ["PRE_RAG_2024"]
        object add PROFILES Name=Jürgen NeedToKnow=Law Actions=Summarize
        plugin disable Shelved
        plugin grant Keeper rag
        knowledge add handbook.md
        tool set recall.city Köln
        tool run keep
        tool off keep"#);

    let sealed = with_input("secret encrypt", "the organization's key");
    let policy = format!(
        r#"S['DataApp.StartPage'] = 'CHAT'
        S['DataApp.UpdateInterval'] = 'NO_CHECK'
        S['DataApp.UpdateInterval.AllowUserOverride'] = true
        S['DataApp.EnabledPreviewFeatures'] = {{ 'PRE_DOCUMENT_ANALYSIS_2025' }}
        CONFIG.MANDATORY_INFOS = {{ {{ Id = '{}', Title = 'Terms', Version = '1', Markdown = 'Be kind.',
            AcceptButtonText = 'Yes', RejectButtonText = 'No' }} }}
        CONFIG.LLM_PROVIDERS = {{ {{ Id = '{}', InstanceName = 'Theirs', UsedLLMProvider = 'OPEN_AI',
            Host = 'NONE', Hostname = '', Model = {{ Id = 'gpt-5', DisplayName = 'GPT-5' }},
            APIKey = '{}' }} }}"#,
        id(11),
        id(12),
        sealed.trim(),
    );
    server.upload(1, &configuration(1, "Base", &policy));
    run("sync
        set DataApp.UpdateInterval DAILY
        info accept Terms
        backup backup.zip");
    machine
}

fn machine_in(situation: &str, release: &str) -> Machine {
    let mut machine = machine!();
    machine.set_variable(KEY_VARIABLE, KEY);
    machine.copy_in(release, ".");
    match situation {
        "as it is" => {}
        "without the organization" => machine.withdraw(&id(1)),
        "restored elsewhere" => {
            fs::remove_dir_all(machine.path("home")).unwrap();
            machine.json(&["restore", "backup.zip", "--yes"]);
            // A backup holds no secret.
            machine.run_with_input(&words("tool set recall.token"), "typed again");
        }
        _ => panic!("{release} names the unknown situation `{situation}`"),
    }
    machine
}

/// A later release may word things otherwise, and keep more in a home.
fn without_prose(json: Json) -> Json {
    const FREE: [&str; 4] = ["description", "reason", "help", "entries"];
    match json {
        Json::Array(items) => items.into_iter().map(without_prose).collect(),
        Json::Object(entries) => (entries.into_iter())
            .filter(|(key, _)| !FREE.contains(&key.as_str()))
            .map(|(key, value)| (key, without_prose(value)))
            .collect(),
        scalar => scalar,
    }
}

fn record(release: &str) {
    let machine = lived_in();
    for name in ["home", "backup.zip"] {
        copy(&machine.path(name), &repository().join(release).join(name));
    }
    let answers = QUESTIONS.iter().flat_map(|(situation, commands)| {
        let machine = machine_in(situation, release);
        commands.iter().map(move |command| {
            let answer = without_prose(machine.json(&words(command)));
            json!({ "home": situation, "command": command, "answer": answer })
        })
    });
    let lines: Vec<_> = answers.map(|it| it.to_string()).collect();
    let file = repository().join(release).join("answers.json");
    fs::write(file, format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
}

#[test]
fn each_release_s_home_and_backup_give_the_answers_that_it_gave() {
    let this = format!("{RELEASES}/{}", env!("CARGO_PKG_VERSION"));
    if env::var_os("MOONKEEP_BASELINE").is_some() && !repository().join(&this).exists() {
        record(&this);
    }
    for entry in fs::read_dir(repository().join(RELEASES)).unwrap().map(Result::unwrap) {
        let release = format!("{RELEASES}/{}", entry.file_name().display());
        let answers = fs::read(entry.path().join("answers.json")).unwrap();
        let answers: Vec<Json> = serde_json::from_slice(&answers).unwrap();
        for together in answers.chunk_by(|a, b| a["home"] == b["home"]) {
            let situation = together[0]["home"].as_str().unwrap();
            let machine = machine_in(situation, &release);
            for recorded in together {
                let command = recorded["command"].as_str().unwrap();
                let name = format!("`{command}` on {release}, {situation}");
                check::lossless(&name, &recorded["answer"], &machine.json(&words(command)))
                    .unwrap();
            }
        }
    }
}
