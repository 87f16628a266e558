//! Types that say what a string stands for.

mod id;
mod path;
mod secret;
mod text;

pub use id::{Id, Ref};
pub use path::PluginPath;
pub use secret::Secret;
pub use text::{Markdown, Text};

use crate::Version;

/// An ID for generated data.
pub(crate) const SAMPLE_ID: Id = Id::from_u128(0x0000_0000_0000_4000_8000_0000_0000_0001);

/// A well-formed secret for generated data. It holds nothing but zeros.
pub(crate) const SAMPLE_SECRET: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

/// Text does not have the form of a marker type. The message never repeats the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}")]
pub struct InvalidValue {
    expected: &'static str,
}

impl InvalidValue {
    pub(crate) const fn expected(expected: &'static str) -> Self {
        Self { expected }
    }
}

/// Stores a marker type as a string, through `FromStr` and the given way to write it.
macro_rules! stored_as_string {
    ($type:ident, $write:expr, $schema:tt) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(&$write(self))
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

stored_as_string!(Id, std::convert::identity, {
    "type": "string", "format": "uuid", "x-marker": "id"
});
stored_as_string!(Version, std::convert::identity, {
    "type": "string", "pattern": r"^\d+\.\d+\.\d+$", "x-marker": "version"
});
stored_as_string!(Secret, Secret::sealed, {
    "type": "string", "pattern": "^ENC:", "x-marker": "secret"
});
stored_as_string!(Text, Text::as_str, {
    "type": "string", "pattern": r"\S", "x-marker": "text"
});
stored_as_string!(Markdown, Markdown::as_str, {
    "type": "string", "pattern": r"\S", "x-marker": "markdown"
});
stored_as_string!(PluginPath, PluginPath::as_str, { "type": "string", "x-marker": "path" });
