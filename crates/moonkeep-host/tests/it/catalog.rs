//! Declarations that could not work are refused when the catalog is built.

use moonkeep_contract::Id;
use moonkeep_host::{Action, Catalog, CatalogBuilder};
use moonkeep_objects::{Descriptor, Import};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::{Note, Prefs, app};

fn refusal(builder: CatalogBuilder) -> String {
    builder.build().unwrap_err().to_string()
}

#[test]
fn each_refusal_names_the_declaration() {
    #[derive(Default, Serialize, Deserialize, JsonSchema)]
    struct WithoutDefaults {
        size: u8,
    }
    #[derive(Default, Serialize, Deserialize, JsonSchema)]
    #[serde(default)]
    struct Window {
        #[schemars(pattern("x"))]
        size: String,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Tag {
        #[serde(rename = "Id")]
        id: Id,
    }
    impl Descriptor for Tag {
        const TABLE: &str = "TAGS";
        const IMPORT: Import = Import::Never;

        fn name(&self) -> &str {
            "tag"
        }
    }
    let refusals = [
        refusal(app().settings::<WithoutDefaults>("Bare")),
        refusal(app().settings::<Window>("Window")),
        refusal(app().settings::<Prefs>("Again")),
        refusal(app().objects::<Note>()),
        refusal(app().objects::<Tag>()),
        refusal(app().permission(Action::BackUp, "Prefs.Width")),
        refusal(app().release("next")),
        refusal(Catalog::builder("notes").settings::<Prefs>("Prefs")),
    ];
    insta::assert_snapshot!(refusals.join("\n"), @r#"
    `Bare.size` has no valid default; give its struct `#[serde(default)]` and check its value
    `Window.size` is not supported: patterns are not enforced; use `#[serde(try_from)]`
    `Again` is declared twice; register each struct once, under a name of its own
    the table `NOTES` is declared twice; rename or remove one
    the type of `TAGS` declares `Id`, which every entry has already; remove the field
    the permission `Prefs.Width` is not a boolean setting; declare it as one
    release `next`: expected three numbers joined by dots, such as "1.0.0"
    `Prefs.Favourite` refers to `Note`; add it with `.objects::<Note>()`
    "#);
}

#[test]
fn a_role_is_found_by_its_type() {
    let catalog = app().role(7_u8).build().unwrap();
    assert_eq!((catalog.role::<u8>(), catalog.role::<u16>()), (Some(&7), None));
}
