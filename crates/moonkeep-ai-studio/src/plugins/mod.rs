//! The types of plugin, and the [`Metadata`] that all of them have.

mod assistant;
mod configuration;
mod language;
mod metadata;
mod model;
mod translator;

pub use assistant::Assistant;
pub use configuration::Configuration;
pub use language::Language;
pub(crate) use language::TEXTS;
pub use metadata::{Category, Metadata, TargetGroup};
pub(crate) use model::MODELS;
pub use model::Models;
pub use translator::{LanguageChoice, Translator, text_key};
