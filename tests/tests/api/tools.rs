//! An app that calls tools, and tests them against stand-ins.

use std::sync::mpsc;

use moonkeep::Catalog;
use moonkeep::guard::Provider;
use moonkeep::tools::testing::{CannedResponse, Fakes};
use moonkeep::tools::{CancelHandle, Conversation, Toolbox, register};
use moonkeep_tests::{Machine, machine};
use serde_json::json;

use crate::{builder, id, plugin};

const RATES: &str = "PERMISSIONS = { 'net:api.example.org' }
TOOLS = { { Id = 'rates', Description = 'Fetches the rates.', Run = function(ctx)
    local response = ctx.http.get('https://api.example.org/rates', { query = { base = 'EUR' } })
    ctx.progress(1, 2, 'saving')
    ctx.fs.saveArtifact('rates.json', response.body)
    return { usd = ctx.json.decode(response.body).usd, at = ctx.time.format() }
end } }";

fn toolbox(machine: &Machine) -> Toolbox {
    let catalog = register(Catalog::builder("notes")).build().unwrap();
    Toolbox::new(builder(catalog, machine).open().unwrap())
}

#[test]
fn a_tool_runs_against_a_fake_network_and_clock() {
    let (machine, fakes) = (machine!(), Fakes::default());
    machine.install("rates", plugin(1, "TOOL", RATES));
    let response = CannedResponse::json(200, json!({ "usd": 2 }));
    fakes.answer("get", "https://api.example.org/rates*", response);
    assert!(fakes.set_time("tomorrow").is_err());
    fakes.set_time("2026-03-01").unwrap();
    let toolbox = toolbox(&machine)
        .with_fakes(fakes.clone())
        .with_grant_hint(|plugin, it| format!("run `notes grant {} {it}`", plugin.unwrap()));
    let (chat, cancel) = (Conversation::new(Provider::unknown()), CancelHandle::new());

    let error = toolbox.call(&chat, "rates", json!({}), &cancel).unwrap_err();
    assert_eq!(
        error.hint().unwrap(),
        format!("run `notes grant {} net:api.example.org:443`", id(1))
    );
    assert_eq!(fakes.requests(), []);

    toolbox.grant(id(1), &["net:api.example.org".parse().unwrap()]).unwrap();
    let (sender, heard) = mpsc::channel();
    let listener = move |progress| sender.send(progress).unwrap();
    let answer = toolbox.call_with_progress(&chat, "rates", json!({}), &cancel, listener).unwrap();
    assert_eq!(answer.result, json!({ "usd": 2, "at": "2026-03-01T00:00:00Z" }));
    let heard = Vec::from_iter(heard.try_iter().map(|it| (it.done, it.total, it.message)));
    assert_eq!(heard, [(1.0, Some(2.0), Some("saving".to_owned()))]);
    assert_eq!(fakes.requests()[0].url, "https://api.example.org/rates?base=EUR");

    let artifact = chat.artifact(id(1), "rates.json").unwrap();
    assert_eq!(std::fs::read_to_string(artifact.path).unwrap(), r#"{"usd":2}"#);
    assert!(chat.artifact(id(2), "rates.json").is_none());
}

#[test]
fn a_named_python_is_the_only_one_that_counts() {
    let machine = machine!();
    let error = toolbox(&machine).with_python(machine.path("no-venv")).python().unwrap_err();
    assert!(error.to_string().contains(r#"no-venv" is no working Python"#), "{error}");
}
