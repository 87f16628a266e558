use moonkeep_objects::value::Source;
use moonkeep_objects::{ExportOptions, Imported, Importer, Stored, codes};
use serde_json::json;

use super::*;

const SEALED: &str = "ENC:v1:BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBA=";

fn snippet(fields: Json, options: &ExportOptions) -> String {
    servers(&registry()).export(&Stored::new(id(1), fields), options).unwrap().snippet
}

fn import(importer: &Importer<'_>, snippet: &str) -> Result<Imported, String> {
    let parsed = importer.parse(&Source::new("pasted", snippet));
    parsed.and_then(|it| it.import()).map_err(|findings| lines(&findings))
}

#[test]
fn an_export_comes_back_with_its_secret_apart() {
    let options = ExportOptions::default().secret("Key", SEALED.parse().unwrap());
    let snippet = snippet(json!({ "Name": "nas", "Port": 22 }), &options);
    let imported = import(&Importer::new(&registry()), &snippet).unwrap();
    assert_eq!(imported.fields, json!({ "Name": "nas", "Port": 22 }));
    assert_eq!(imported.secrets, [("Key".to_owned(), SEALED.parse().unwrap())]);
    insta::assert_snapshot!(lines(&imported.notes()), @r"
    note[named-host]: it sends data to nas
    note[named-secret]: its `Key` is kept as your secret, and sent to nas
    ");
    assert!(!format!("{imported:?} {options:?}").contains("BBBB"));
}

#[test]
fn an_export_has_only_the_secrets_and_files_that_were_asked_for() {
    let fields = json!({ "Name": "nas", "Key": SEALED, "Logo": "/home/me/logo.png" });
    assert!(!snippet(fields.clone(), &ExportOptions::default()).contains("ENC:"));
    let options = ExportOptions::default().bundle_files(true);
    let exported = servers(&registry()).export(&Stored::new(id(1), fields), &options).unwrap();
    let [(from, to)] = &exported.files[..] else { panic!("{:?}", exported.files) };
    assert_eq!((from.as_str(), to.as_str()), ("/home/me/logo.png", "art/logo.png"));
    assert!(!exported.snippet.contains("/home"));
}

#[test]
fn what_will_not_work_here_is_dropped_or_named() {
    let registry = registry();
    let importer = Importer::new(&registry)
        .check_references(|_, _| false)
        .check_secrets(|_| Err(Finding::error(codes::UNDECRYPTABLE, "another key").into()))
        .review(|server: &mut Server, importing| {
            server.port = 443;
            importing.hint("Name", "it is not on the allowed list", "ask for it");
        });
    let fields = json!({ "Name": "nas", "Logo": "art/logo.png", "Fallback": id(2) });
    let options = ExportOptions::default().secret("Key", SEALED.parse().unwrap());
    let imported = import(&importer, &snippet(fields, &options)).unwrap();
    assert_eq!(imported.fields, json!({ "Name": "nas", "Port": 443, "Fallback": id(2) }));
    insta::assert_snapshot!(lines(&imported.hints));
}

#[test]
fn a_missing_file_is_dropped_only_on_request() {
    let logo = std::env::temp_dir().join("logo.png").display().to_string();
    let snippet = snippet(json!({ "Name": "nas", "Logo": logo }), &ExportOptions::default());
    let mut imported = import(&Importer::new(&registry()), &snippet).unwrap();
    assert_eq!(imported.files(), [logo]);
    imported.drop_missing_files(|_| false);
    assert_eq!((imported.files().len(), imported.hints[0].code), (0, codes::DROPPED_FILE));
}

#[test]
fn a_refusal_has_its_line_and_shows_no_secret() {
    let registry = registry();
    let good = snippet(json!({ "Name": "nas", "Port": 22 }), &ExportOptions::default());
    let refusal = |importer, snippet: &str| import(&importer, snippet).unwrap_err();
    let any = || Importer::new(&registry);
    insta::assert_snapshot!(
        [
            refusal(any(), &good.replace("22", "os.exit()")),
            refusal(any(), &good.replace("22", "23")),
            refusal(any(), &good.replace("SERVERS", "SERVER")),
            refusal(any(), &good.replace("SERVERS", "NOTICES")),
            refusal(any().table("TAGS"), &good),
        ]
        .concat()
    );

    let plain = good.replace("22", r#"22, ["Key"] = "hunter2""#);
    let imported = import(&any(), &plain).unwrap();
    assert_eq!((imported.secrets.len(), imported.hints[0].code), (0, codes::UNDECRYPTABLE));
    assert!(!format!("{imported:?}").contains("hunter2"));
    assert_eq!(
        Vec::from_iter(servers(&registry).import_permissions()),
        ["App.MayImport", "App.MayAdd"]
    );
}

#[test]
fn an_enum_with_data_travels_in_a_snippet_with_its_secret_apart() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Mirror {
        login: Login,
        weight: f32,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    enum Login {
        Anonymous,
        Password { user: String, password: Option<Secret> },
    }
    impl Descriptor for Mirror {
        const TABLE: &str = "MIRRORS";
        const IMPORT: Import = Import::Allowed(&[]);

        fn name(&self) -> &str {
            "mirror"
        }
    }
    let mut registry = Registry::default();
    registry.add::<Mirror>().unwrap();
    let export = |login| {
        let stored = Stored::new(id(1), json!({ "login": login, "weight": 1.1 }));
        registry
            .object_type::<Mirror>()
            .unwrap()
            .export(&stored, &ExportOptions::default())
            .unwrap()
            .snippet
    };
    for login in [json!("Anonymous"), json!({ "Password": { "user": "me" } })] {
        let imported = import(&Importer::new(&registry), &export(login.clone())).unwrap();
        assert_eq!(imported.fields, json!({ "login": login, "weight": 1.1 }));
    }
    assert!(!export(json!({ "Password": { "user": "me", "password": SEALED } })).contains("ENC:"));

    let snippet = export(json!({ "Password": { "user": "me" } }));
    let snippet = snippet.replace(r#""me""#, &format!(r#""me", ["password"] = "{SEALED}""#));
    let refusal = import(&Importer::new(&registry), &snippet).unwrap_err();
    assert!(refusal.contains("`login.Password.password` is a secret"), "{refusal}");
}
