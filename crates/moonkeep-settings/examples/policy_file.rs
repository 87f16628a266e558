//! An app whose settings an administrator manages through a JSON file, without any Lua.

use moonkeep_settings::contract::policy::additive;
use moonkeep_settings::contract::{Mode, Reader};
use moonkeep_settings::value::KeyPath;
use moonkeep_settings::{Author, Claims, Registry, Resolver, UserSettings};
use serde_json::{Value as Json, json};

#[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Mail {
    server: String,
    signature: String,
    #[schemars(transform = additive)]
    blocked_senders: Vec<String>,
}

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Store `user` and `policy` with serde. They never mix.
struct App {
    registry: Registry,
    user: UserSettings,
    policy: Option<Claims>,
}

impl App {
    fn resolver(&self) -> Resolver<'_, &'static str> {
        let resolver = Resolver::new(&self.registry, &self.user);
        match &self.policy {
            Some(claims) => resolver.plugin("policy.json", Author::Organization, claims),
            None => resolver,
        }
    }

    fn set(&mut self, key: &str, value: Json) -> Result {
        let setting = self.registry.get(key).ok_or("there is no such setting")?;
        let now = self.resolver().effective(setting);
        self.user.choose(&now, &value, &mut Reader::new(Mode::UserInput))?;
        Ok(())
    }

    /// A value with a slip keeps its last good version.
    fn read_policy(&mut self, file: &Json) {
        let mut reader = Reader::new(Mode::Strict);
        let reading =
            self.registry.read(&file.into(), &KeyPath::root(), Author::Organization, &mut reader);
        for finding in reader.findings() {
            println!("policy.json: {finding}");
        }
        self.policy =
            Some(reading.succeeding(&self.policy.take().unwrap_or_default(), &self.registry));
    }

    fn show(&self, moment: &str) -> Result<Mail> {
        let resolution = self.resolver().resolve();
        println!("\n{moment}");
        for setting in resolution.settings() {
            let resolved = &setting.resolved;
            println!("  {} = {} ({:?})", setting.key(), resolved.value, resolved.source);
        }
        Ok(resolution.section()?)
    }
}

fn main() -> Result {
    let mut registry = Registry::default();
    registry.add::<Mail>("Mail")?;
    let mut app = App { registry, user: UserSettings::default(), policy: None };
    app.set("Mail.server", json!("mail.home.example"))?;
    app.set("Mail.blocked_senders", json!(["uncle@example.org"]))?;

    app.read_policy(&json!({
        "Mail.server": "mail.work.example",
        "Mail.signature": "Sent from work",
        "Mail.signature.AllowUserOverride": true,
        "Mail.blocked_senders": ["spam@example.org"],
    }));
    app.set("Mail.signature", json!("Best, Kim"))?;
    println!("{}", app.set("Mail.server", json!("mine.example")).unwrap_err());
    let mail = app.show("With the policy:")?;
    assert_eq!((&*mail.server, &*mail.signature), ("mail.work.example", "Best, Kim"));
    assert_eq!(mail.blocked_senders, ["uncle@example.org", "spam@example.org"]);

    app.read_policy(&json!({ "Mail.server": 25 }));
    assert_eq!(app.show("After a slip in the policy:")?.server, "mail.work.example");

    app.policy = None;
    let mail = app.show("Once the policy is gone:")?;
    assert_eq!(mail.server, "mail.home.example");
    assert_eq!(mail.blocked_senders, ["uncle@example.org"]);
    Ok(())
}
