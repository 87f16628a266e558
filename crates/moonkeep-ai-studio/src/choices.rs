//! The one form that all of AI Studio's enums take.

/// Declares enums whose values Lua writes in `SCREAMING_SNAKE_CASE`.
macro_rules! choices {
    ($($(#[$attribute:meta])* pub enum $name:ident $variants:tt)*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$attribute])*
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "a value is explained only where its name falls short")]
        pub enum $name $variants
    )*};
}

pub(crate) use choices;
