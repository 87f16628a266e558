//! The types that a program stores or prints, and their schemas.

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::view::View;

/// The keyword that says whether a schema describes `stored` or `printed` JSON.
pub(crate) const ROLE: &str = "x-role";

/// Reads JSON as some type, and writes it again.
pub(crate) type Reread = fn(&Json) -> Result<Json, serde_json::Error>;

/// A type that makes up a whole JSON document, under the name of its schema.
#[derive(Debug, Clone)]
pub struct Root {
    name: String,
    description: Option<String>,
    generate: fn() -> Schema,
    pub(crate) reread: Option<Reread>,
}

impl Root {
    /// A type that is only written. Its schema describes what is serialized.
    pub fn printed<T: Serialize + JsonSchema>(name: impl Into<String>) -> Self {
        let generate = || generate::<T>(SchemaSettings::draft2020_12().for_serialize());
        Self { name: name.into(), description: None, generate, reread: None }
    }

    /// A type that is read back. Its schema describes what can be deserialized.
    pub fn stored<T: Serialize + DeserializeOwned + JsonSchema>(name: impl Into<String>) -> Self {
        Self {
            generate: || generate::<T>(SchemaSettings::draft2020_12()),
            reread: Some(|data| serde_json::to_value(T::deserialize(data)?)),
            ..Self::printed::<T>(name)
        }
    }

    /// A stored type whose `Default` applies while nothing is stored. Its schema declares that.
    pub fn stored_or_default<T>(name: impl Into<String>) -> Self
    where
        T: Default + Serialize + DeserializeOwned + JsonSchema,
    {
        let generate = || {
            let mut schema = generate::<T>(SchemaSettings::draft2020_12());
            let default = serde_json::to_value(T::default()).ok();
            schema.ensure_object().extend(default.map(|it| ("default".to_owned(), it)));
            schema
        };
        Self { generate, ..Self::stored::<T>(name) }
    }

    /// Describes the document in other words than its type's doc comment.
    #[must_use]
    pub fn described_as(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// The name of its schema.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Reads `data` as its type and writes it again. `None` for a printed root.
    pub fn rewrite(&self, data: &Json) -> Option<Result<Json, serde_json::Error>> {
        self.reread.map(|reread| reread(data))
    }

    /// Its JSON Schema 2020-12, which stands alone and is the same in every run.
    pub fn schema(&self) -> Json {
        let mut schema = (self.generate)();
        sort_defaults(&mut schema);
        let role = if self.reread.is_some() { "stored" } else { "printed" };
        schema.insert(ROLE.to_owned(), role.into());
        if let Some(description) = &self.description {
            schema.insert("description".to_owned(), description.as_str().into());
        }
        schema.into()
    }
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Schema {
    settings.into_generator().into_root_schema_for::<T>()
}

fn sort_defaults(schema: &mut Schema) {
    let document = schema.as_value().clone();
    let sort = |schema: &mut Schema| {
        let view = View::root(&document).at(schema.as_value());
        if let Some(sorted) = view.get("default").map(|default| view.in_order(default)) {
            schema.insert("default".to_owned(), sorted);
        }
    };
    RecursiveTransform(sort).transform(schema);
}

/// All the roots of a program, by name.
#[derive(Debug, Clone, Default)]
pub struct Registry(BTreeMap<String, Root>);

/// Two roots have one name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("two schemas are called `{0}`; give each a name of its own")]
pub struct DuplicateRoot(String);

impl Registry {
    /// A registry of these roots.
    ///
    /// # Errors
    /// Two of them have one name.
    pub fn new(roots: impl IntoIterator<Item = Root>) -> Result<Self, DuplicateRoot> {
        let mut by_name = BTreeMap::new();
        for root in roots {
            if let Some(other) = by_name.insert(root.name.clone(), root) {
                return Err(DuplicateRoot(other.name));
            }
        }
        Ok(Self(by_name))
    }

    /// The root with this name.
    pub fn get(&self, name: &str) -> Option<&Root> {
        self.0.get(name)
    }

    /// Every root, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &Root> {
        self.0.values()
    }

    /// Every schema, by name. This is what [`check::compatible`](crate::check::compatible) takes.
    pub fn schemas(&self) -> BTreeMap<String, Json> {
        self.iter().map(|root| (root.name.clone(), root.schema())).collect()
    }

    /// The text of a file `NAME.json` for each schema. This is what
    /// [`check::fresh`](crate::check::fresh) takes.
    pub fn files(&self) -> BTreeMap<String, String> {
        let file = |root: &Root| (format!("{}.json", root.name), format!("{:#}\n", root.schema()));
        self.iter().map(file).collect()
    }
}

/// Says that [`roots!`](crate::roots) has this type on the list `L`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no published schema",
    note = "add it to the `roots!` that lists what is printed, or to one that lists what is stored"
)]
pub trait Listed<L> {
    /// The name of its schema.
    const SCHEMA_NAME: &'static str;
}

/// Declares a list of roots, so that the compiler can demand that a type is on it.
///
/// The list is a type with a function `roots()`. Each entry names a constructor of [`Root`], and
/// its doc comment, if any, describes the schema. Bound the one function that prints or stores by
/// [`Listed`], and no JSON leaves the program without a schema.
///
/// ```
/// use moonkeep_contract::{Listed, Registry, roots};
///
/// #[derive(serde::Serialize, schemars::JsonSchema)]
/// struct Status {
///     is_running: bool,
/// }
///
/// roots! {
///     /// What the program prints.
///     enum Outputs {
///         /// What `status` prints.
///         printed "status" => Status,
///         printed "names" => Vec<String>,
///     }
/// }
///
/// fn json<T: Listed<Outputs> + serde::Serialize>(value: &T) -> serde_json::Result<String> {
///     serde_json::to_string(value)
/// }
///
/// json(&Status { is_running: true })?;
/// let schemas = Registry::new(Outputs::roots())?.schemas();
/// assert_eq!(schemas["status"]["description"], "What `status` prints.");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A type that is not on the list does not get through:
///
/// ```compile_fail,E0277
/// # use moonkeep_contract::{Listed, roots};
/// # roots! { enum Outputs { printed "flag" => bool, printed "names" => Vec<String>, } }
/// # fn json<T: Listed<Outputs> + serde::Serialize>(value: &T) -> serde_json::Result<String> {
/// #     serde_json::to_string(value)
/// # }
/// json(&vec![1, 2, 3]);
/// ```
#[macro_export]
macro_rules! roots {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $list:ident {
            $($(#[doc = $doc:literal])* $constructor:ident $name:literal => $type:ty
                $(where $condition:meta)?,)*
        }
    ) => {
        $(#[$attribute])*
        $visibility enum $list {}

        impl $list {
            /// The roots on this list.
            $visibility fn roots() -> ::std::vec::Vec<$crate::Root> {
                ::std::vec::Vec::from([$($(#[cfg($condition)])? {
                    let root = $crate::Root::$constructor::<$type>($name);
                    let lines: &[&str] = &[$($doc.trim()),*];
                    if lines.is_empty() { root } else { root.described_as(lines.join("\n")) }
                }),*])
            }
        }

        $($(#[cfg($condition)])? impl $crate::Listed<$list> for $type {
            const SCHEMA_NAME: &'static str = $name;
        })*
    };
}
