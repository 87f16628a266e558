//! `ui`, as a browser's requests meet it. The tests in `interop` have a real browser.

use std::net::TcpListener;

use moonkeep_tests::{Browser, Machine, PageServer, assistant, configuration, id, machine, plugin};

const PAGES: [&str; 5] = ["", "settings", "objects", "tools", "assistants"];

fn acme() -> Machine {
    let machine = machine!();
    machine.copy_in("fixtures/acme/plugins", "home/plugins");
    machine
}

fn open(machine: &Machine, arguments: &[&str]) -> (PageServer, Browser) {
    let server = PageServer::start(machine, arguments);
    let browser = Browser::enter(&server.link).unwrap();
    (server, browser)
}

/// The address of the first item in a page's list.
fn first_item(browser: &Browser, page: &str) -> String {
    let body = browser.get(page).body;
    let (_, rest) = body.split_once("<a class=\"row\" href=\"").expect(&body);
    format!("{}{}", page.split('?').next().unwrap(), rest.split('"').next().unwrap())
        .replace("&amp;", "&")
}

/// Waits, as the page's script does, until a page has this text.
fn await_text(browser: &Browser, page: &str, text: &str) {
    for _ in 0..10 {
        let body = browser.get(page).body;
        if body.contains(text) {
            return;
        }
        let version = body.split("data-version=\"").nth(1).unwrap().split('"').next().unwrap();
        if browser.get(&format!("changes?since={version}")).body == version {
            break;
        }
    }
    browser.get(page).shows(text);
}

#[test]
fn every_route_refuses_a_request_without_the_cookie() {
    let machine = acme();
    let (_server, mut browser) = open(&machine, &[]);
    let routes = [&PAGES[..], &["changes", "page.css", "page.js"]].concat();
    for route in &routes {
        let reply = browser.get(route);
        assert_eq!(reply.status, 200, "{route}");
        assert!(reply.header("content-security-policy").starts_with("default-src 'none';"));
        assert_eq!(reply.header("x-frame-options"), "DENY");
    }
    browser.cookie.pop();
    for prefix in [browser.prefix.clone(), "/".into()] {
        browser.prefix = prefix;
        for route in routes.iter().chain(&["missing", "favicon.ico", "enter"]) {
            for method in ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"] {
                let reply = browser.send(method, route, "key=DataApp.IsSavingEnergy&value=true");
                assert_eq!((reply.status, reply.header("set-cookie")), (403, ""), "{route}");
            }
        }
    }
    assert_eq!(machine.get("DataApp.IsSavingEnergy"), "false default");
}

#[test]
fn a_used_link_a_port_in_use_and_a_large_body_say_what_to_do() {
    let machine = acme();
    let (mut server, browser) = open(&machine, &[]);
    let refusal = Browser::enter(&server.link).err().unwrap();
    refusal.shows("For a new one, press Enter where `moonkeep ui` runs.");
    assert_eq!(Browser::enter(&server.new_link()).unwrap().get("").status, 200);

    let large = browser.send("POST", "settings", &"a".repeat((4 << 20) + 1));
    assert_eq!(large.shows("at most 4 MiB. Shorten").status, 413);

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let run = machine.run(&["ui", "--port", &taken.local_addr().unwrap().port().to_string()]);
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("choose another `--port`, or leave it out"), "{run}");
}

#[test]
fn settings_are_set_reset_and_refused_as_by_the_commands() {
    let machine = acme();
    let (_server, browser) = open(&machine, &[]);
    let set = |key, value| browser.post("settings", &[("key", key), ("value", value)]);

    set("DataApp.StartPage", "SETTINGS").lacks("data-refused");
    assert_eq!(machine.get("DataApp.StartPage"), r#""SETTINGS" user"#);
    browser.post("settings", &[("key", "DataApp.StartPage"), ("do", "reset")]);
    assert_eq!(machine.get("DataApp.StartPage"), r#""ASSISTANTS" editable_default"#);

    set("DataApp.UpdateInterval", "DAILY").shows("data-refused").shows("Acme base");
    assert_eq!(machine.get("DataApp.UpdateInterval"), r#""NO_CHECK" lock"#);
    set("DataApp.StartPage", "NOWHERE").shows("data-refused").shows("NOWHERE");
    (browser.get("settings?q=update+interval"))
        .shows("Locked by <strong>Acme base</strong>. To have it changed, ask helpdesk@");
}

#[test]
fn what_a_plugin_has_added_to_a_list_does_not_become_the_users() {
    let machine = machine!();
    let key = "DataApp.EnabledPreviewFeatures";
    machine.deploy("a", configuration(1, "A", &format!("S['{key}'] = {{ 'PRE_RAG_2024' }}")));
    let (server, browser) = open(&machine, &[]);
    let own = "PRE_DOCUMENT_ANALYSIS_2025";
    browser.post("settings", &[("key", key), ("value", "PRE_RAG_2024"), ("value", own)]);
    drop(server);
    machine.withdraw("a");
    assert_eq!(machine.get(key), format!(r#"["{own}"] user"#));
}

#[test]
fn an_object_is_added_edited_exported_removed_and_imported() {
    let machine = machine!();
    machine.install("a", configuration(1, "A", ""));
    machine.deploy("b", configuration(2, "B", "S['DataApp.ShowAdminSettings'] = true"));
    let (_server, browser) = open(&machine, &[]);
    let save = |page: &str, name| {
        let about = [("field.NeedToKnow", "Law"), ("field.Actions", "Be brief")];
        browser.post(page, &[&[("do", "save"), ("field.Name", name)], &about[..]].concat())
    };
    let names = || {
        let list = machine.json(&["object", "list", "PROFILES"]);
        Vec::from_iter(list.as_array().unwrap().iter().map(|it| it["name"].to_string())).join(" ")
    };
    let new = "objects?table=PROFILES&id=new";
    browser.post("objects?table=LLM_PROVIDERS&id=new", &[("do", "save")]).shows("data-refused");
    let page = format!("objects{}", save(new, "Jürgen").header("location"));
    save(&page, "Jörg").lacks("data-refused");
    assert_eq!(names(), r#""Jörg""#);

    browser.post(&page, &[("form", "export"), ("do", "export")]).shows("&quot;Jörg&quot;");
    let snippet = machine.run(&["export", "PROFILES", "Jörg"]).stdout;
    browser.post(&page, &[("do", "remove")]);
    let import = "objects?table=PROFILES&id=import";
    (browser.post(import, &[("form", "import"), ("do", "preview"), ("snippet", &snippet)]))
        .shows("Agree and import");
    assert_eq!(names(), "");
    browser.post(import, &[("do", "import"), ("previewed", &snippet)]);
    assert_eq!(names(), r#""Jörg""#);
}

#[test]
fn a_secret_is_stored_and_never_sent_back() {
    let machine = machine!();
    let provider = r#"{"InstanceName": "Own", "UsedLLMProvider": "OPEN_AI", "Host": "NONE",
        "Hostname": "", "Model": {"Id": "m", "DisplayName": "M"}}"#;
    machine.json(&["object", "add", "LLM_PROVIDERS", provider]);
    let tools = "TOOLS = { { Id = 'a', Description = 'A', Settings = { token = { Secret = true } },
        Run = function() return 1 end } }";
    machine.install("a", plugin(1, "A", "TOOL", tools));
    let (_server, browser) = open(&machine, &[]);

    let page = first_item(&browser, "objects?table=LLM_PROVIDERS");
    (browser.post(&page, &[("do", "set-secret"), ("field", "APIKey"), ("secret", "hunter2")]))
        .shows("Yours is stored")
        .lacks("hunter2");
    let shown = machine.run(&["secret", "show", "LLM_PROVIDERS", "Own", "APIKey"]);
    assert_eq!(shown.stdout.trim(), "hunter2");
    (browser.post("tools?tool=a", &[("do", "set"), ("key", "a.token"), ("value", "hunter2")]))
        .shows("Set by you")
        .lacks("hunter2");
}

#[test]
fn a_plugins_text_stays_text() {
    let machine = machine!();
    let name = "<script>a()</script>";
    let terms = format!(
        "CONFIG.MANDATORY_INFOS = {{ {{ Id = '{}', Title = NAME, Version = NAME, \
         AcceptButtonText = 'Yes', RejectButtonText = 'No', Markdown = NAME .. '\\n\\n**Bold** \
         [a](javascript:a()) [b](https://example.org/b) ![c](https://example.org/c.png)' }} }}
         CONFIG.PROFILES = {{ {{ Id = '{}', Name = NAME, NeedToKnow = NAME, Actions = NAME }} }}
         S['DataApp.StartPage'] = 'CHAT' S[NAME] = 1",
        id(11),
        id(12),
    );
    machine.deploy("a", configuration(1, name, &terms));
    machine.deploy("b", assistant(2, name, "ASSISTANT.SystemPrompt = NAME"));
    let tools = "TOOLS = { { Id = 'c', Description = NAME, Run = function() return NAME end } }";
    machine.install("c", plugin(3, name, "TOOL", tools));
    let (_server, browser) = open(&machine, &[]);

    let details = ["objects?table=PROFILES", "assistants"].map(|it| first_item(&browser, it));
    let others = ["", "settings?q=start+page", "objects?table=PROFILES", "tools?tool=c"];
    for page in others.into_iter().chain(details.iter().map(String::as_str)) {
        browser.get(page).shows("&lt;script&gt;a()").lacks("<script>");
    }
    (browser.post("tools?tool=c", &[("form", "call"), ("do", "call"), ("tool", "c")]))
        .shows("class=\"result\"")
        .lacks("<script>");
    (browser.get("").shows(r#"<strong>Bold</strong> a <a href="https://example.org/b">b</a> c"#))
        .lacks("javascript:")
        .lacks("<img");
}

#[test]
fn a_tool_is_granted_switched_called_and_logged() {
    let machine = machine!();
    let tools = "PERMISSIONS = { 'rag' } TOOLS = { { Id = 'add', Description = 'Adds one.',
        Parameters = { properties = { n = { type = 'integer' } } },
        Run = function(_, params) return 'It is ' .. params.n + 1 end } }";
    machine.install("a", plugin(1, "A", "TOOL", tools));
    let (_server, browser) = open(&machine, &[]);
    let act = |fields: &[(&str, &str)]| {
        browser.post("tools?tool=add", &[&[("form", "call"), ("tool", "add")], fields].concat())
    };
    browser.get("tools?tool=add").shows("Not granted");
    act(&[("do", "grant"), ("plugin", &id(1)), ("permission", "rag")]).lacks("Not granted");
    act(&[("do", "call"), ("argument.n", "41")]).shows("It is 42");
    browser.get("tools").shows("<code>add</code>");
    act(&[("do", "switch")]).shows("Held back");
    act(&[("do", "call"), ("argument.n", "41")]).lacks("It is 42");
}

#[test]
fn terms_that_have_changed_since_they_were_shown_are_not_accepted() {
    let machine = acme();
    let (_server, browser) = open(&machine, &[]);
    let body = browser.get("").body;
    let shown = body.split("name=\"shown\" value=\"").nth(1).unwrap().split('"').next().unwrap();
    let terms = ("id", "95c1f0a8-47de-4c62-a3b9-8d20e6f41c57");
    browser.post("", &[("do", "accept"), terms, ("shown", "0")]).shows("have just changed");
    browser.post("", &[("do", "accept"), terms, ("shown", shown)]).shows("Accepted on");
}

#[test]
fn saving_a_draft_refreshes_its_form_and_keeps_what_was_typed() {
    let machine = machine!();
    let save = |body: &str| machine.write("draft/plugin.lua", assistant(1, "Draft", body));
    let prompt = |start: &str| {
        format!("ASSISTANT.BuildPrompt = function(input) return '{start}' .. input.text.Value end")
    };
    save(&prompt("Old: "));
    let (_server, browser) = open(&machine, &["--plugin", "draft"]);
    let page = first_item(&browser, "assistants");
    browser.post(&page, &[("input.text", "typed")]).shows("Old: typed");
    save("local broken = (");
    await_text(&browser, &page, "plugin.lua:");
    save(&prompt("New: "));
    await_text(&browser, &page, "New: typed");
}

#[test]
fn another_app_has_only_the_pages_that_its_catalog_has_something_for() {
    let mut machine = Machine::new(env!("CARGO_BIN_EXE_team-notes-under-test"));
    machine.set_variable("TEAM_NOTES_HOME", "notes");
    machine.set_variable("TEAM_NOTES_SECRETS", "file");
    let (_server, browser) = open(&machine, &[]);
    assert_eq!(PAGES.map(|it| browser.get(it).status), [200, 200, 404, 404, 404]);
    browser.get("settings").shows("The column at which lines wrap.").lacks("./objects");
    browser.get("").shows("team-notes plugin install");
}
