//! An app's own types of object, as it lists, checks and shares them.

use moonkeep::contract::{Contract, Mode, Reader, Target};
use moonkeep::objects::{ExportOptions, Importer, Stored, UserSecret};
use moonkeep::policy::{added_after, unsure_until};
use moonkeep::snippet::Limits;
use moonkeep::value::{KeyPath, Remedy, Severity, Source};
use moonkeep::{
    Catalog, Descriptor, Exporting, Import, Importing, LiveContent, PluginPath, Rules, Secret,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::id;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Server {
    name: String,
    key: Option<Secret>,
    logo: Option<PluginPath>,
    banner: Option<String>,
    notes: Option<String>,
    #[serde(default)]
    needs_key: bool,
    #[schemars(transform = added_after("1.0.0"), transform = unsure_until("1.2.0"))]
    ports: Option<Vec<u16>>,
}

impl Descriptor for Server {
    const TABLE: &str = "SERVERS";
    const IMPORT: Import = Import::Allowed(&[]);

    fn name(&self) -> &str {
        &self.name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        if self.needs_key && self.key.is_none() {
            rules.warn("Key", "it has no key", "store your own");
            rules.offer(Remedy::StoreSecret);
        }
    }

    fn export(&mut self, exporting: &mut Exporting) {
        if self.needs_key && self.key.is_none() {
            exporting.refuse("it is useless without its key", "share the key");
            exporting.offer(Remedy::EncryptSecret);
        }
        match exporting.target() {
            Target::Latest => exporting.quote_field("Banner"),
            _ => exporting.quote_all(),
        }
    }

    fn import(&mut self, importing: &mut Importing<'_>) {
        importing.allow_home_folder("Logo", "logos");
    }

    fn user_secret(&self, _: &str) -> UserSecret {
        if self.needs_key { UserSecret::Allowed } else { UserSecret::Forbidden }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Tip {
    text: String,
}

impl LiveContent for Tip {
    const TABLE: &str = "TIPS";
}

fn catalog() -> Catalog {
    Catalog::builder("notes").objects::<Server>().live::<Tip>().build().unwrap()
}

#[test]
fn an_app_picks_a_widget_for_each_field() {
    let catalog = catalog();
    assert_eq!(catalog.objects().live_types()[0].table(), "TIPS");
    let [servers] = catalog.objects().object_types() else { panic!("there is one object type") };
    let fields = |test: fn(&Contract) -> bool| {
        let fields = servers.contract().fields().iter().filter(|it| test(it.contract()));
        Vec::from_iter(fields.map(|it| it.name()))
    };
    assert_eq!(fields(Contract::is_nullable), ["Key", "Logo", "Banner", "Notes", "Ports"]);
    assert_eq!(fields(Contract::is_bool), ["NeedsKey"]);
    assert_eq!(fields(Contract::is_secret), ["Key"]);
    assert_eq!(fields(Contract::is_list), ["Ports"]);
    assert_eq!(fields(Contract::is_table), ["Ports"]);
    assert!(servers.contract().is_table() && !servers.contract().is_list());

    assert_eq!(Vec::from_iter(servers.secret_fields()), ["Key"]);
    let own = |needs| servers.user_secret(&json!({ "Name": "nas", "NeedsKey": needs }), "Key");
    assert_eq!([own(true), own(false)], [UserSecret::Allowed, UserSecret::Forbidden]);
}

#[test]
fn a_plugins_table_is_read_with_remedies_and_notes() {
    let read = |release: &str, server: Json| {
        let mut reader = Reader::new(Mode::Forgiving).for_target(release.parse().unwrap());
        let config = json!({ "SERVERS": [server] });
        let readings = catalog().objects().read(&(&config).into(), &KeyPath::root(), &mut reader);
        assert_eq!(readings.get("SERVERS").unwrap().entries()[0].0.id, id(1));
        assert!(readings.get("TIPS").unwrap().entries().is_empty());
        assert!(readings.get("TAGS").is_none());
        reader.into_findings()
    };
    let findings = read("1.3.0", json!({ "Id": id(1), "Name": "nas", "NeedsKey": true }));
    assert_eq!(findings[0].remedy, Some(Remedy::StoreSecret));

    let server = json!({ "Id": id(1), "Name": "nas", "Ports": [22] });
    assert_eq!(read("1.3.0", server.clone()), []);
    let unsure = read("1.1.0", server).remove(0);
    assert_eq!(unsure.severity, Severity::Note);
    assert_eq!(unsure.message, "it is not known whether release 1.1.0 has `Ports`");
}

#[test]
fn a_descriptor_shapes_its_export_and_import() {
    let catalog = catalog();
    let export = |fields: Json, target: Target| {
        let options = ExportOptions::default().target(target);
        catalog.object_type("SERVERS").unwrap().export(&Stored::new(id(1), fields), &options)
    };
    let refusal = export(json!({ "Name": "nas", "NeedsKey": true }), Target::Latest).unwrap_err();
    assert_eq!(refusal[0].remedy, Some(Remedy::EncryptSecret));

    let fields = json!({ "Name": "nas", "Banner": "a\nb", "Notes": "c\nd", "Logo": "logos/a.png" });
    let latest = export(fields.clone(), Target::Latest).unwrap().snippet;
    assert!(latest.contains(r#""a\nb""#) && latest.contains("c\nd"), "{latest}");
    let older = export(fields, "1.0.0".parse().unwrap()).unwrap().snippet;
    assert!(older.contains(r#""a\nb""#) && older.contains(r#""c\nd""#), "{older}");

    let importer = Importer::new(catalog.objects());
    let parse = |text: &str| importer.parse(&Source::new("pasted", text)).unwrap();
    assert_eq!(parse(&latest).object_type().table(), "SERVERS");
    assert_eq!(parse(&latest).import().unwrap().files(), ["logos/a.png"]);
    assert!(parse(&latest.replace("logos/", "art/")).import().unwrap().files().is_empty());
    let strict = importer.limits(Limits::default().with_max_length(20));
    assert!(strict.parse(&Source::new("pasted", latest)).is_err());
}
