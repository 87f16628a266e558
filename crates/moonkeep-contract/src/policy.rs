//! Attributes for what a field's type cannot say.
//!
//! Each is a `schemars` transform that leaves an `x-` keyword in the schema. One that concerns a
//! single value also reaches the items of a list, a set or a map.
//!
//! ```
//! use moonkeep_contract::policy::{added_after, additive, advisory};
//!
//! #[derive(schemars::JsonSchema)]
//! struct Editor {
//!     #[schemars(transform = additive)]
//!     dictionaries: std::collections::BTreeSet<String>,
//!     #[schemars(transform = advisory(8, 72), transform = added_after("1.4.0"))]
//!     font_size: u16,
//! }
//!
//! let contract = moonkeep_contract::Contract::of::<Editor>()?;
//! assert!(contract.fields()[0].is_additive());
//! # Ok::<(), moonkeep_contract::Unsupported>(())
//! ```

use std::sync::Arc;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

/// The setting is a list or set to which every plugin adds, beside the user's own entries.
pub fn additive(schema: &mut Schema) {
    set(schema, "x-additive", true);
}

/// The setting is a map whose entries are settings of their own, such as `Editor.Keys.ctrl+s`. Each
/// comes from its strongest layer, so a lock on one leaves the user's others.
pub fn merged(schema: &mut Schema) {
    set(schema, "x-merged", true);
}

/// Only the organization's plugins may give the setting a value: no local plugin, and no user.
pub fn organization_only(schema: &mut Schema) {
    set(schema, "x-organization-only", true);
}

/// No plugin may give the setting a value.
pub fn user_only(schema: &mut Schema) {
    set(schema, "x-user-only", true);
}

/// A plugin's value always locks the setting. It cannot be an editable default.
pub fn no_override(schema: &mut Schema) {
    set(schema, "x-no-override", true);
}

/// A bad value in this optional field refuses its whole entry. Meant for fields that guard data,
/// where falling back to the default would loosen a restriction.
pub fn strict(schema: &mut Schema) {
    set(schema, "x-strict", true);
}

/// The type's own code reads this field, and a [`Reader`](crate::Reader) passes over it. It is in
/// the schema only to be documented: write `#[serde(skip)]` and `#[schemars(!skip, …)]`.
pub fn read_apart(schema: &mut Schema) {
    set(schema, "x-read-apart", true);
}

/// A number outside these bounds applies with a warning. For hard bounds, use schemars' `range`.
pub fn advisory(minimum: i64, maximum: i64) -> impl FnMut(&mut Schema) {
    move |schema| set(schema, "x-advisory", json!([minimum, maximum]))
}

/// Whitespace around the string is dropped.
pub fn trimmed(schema: &mut Schema) {
    set(schema, "x-trimmed", true);
}

/// This value of the field's enum is not allowed here.
pub fn except(value: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| append(schema, "x-except", value)
}

/// The string is the ID of an object of type `T`. Repeat it where several types will do. Unlike a
/// [`Ref`](crate::Ref), the string may hold anything; it then refers to nothing.
pub fn refers_to<T: JsonSchema>(schema: &mut Schema) {
    append(schema, "x-refers-to", T::schema_name());
}

/// The keys of this map are values of the enum `K`. Needed where a variant of `K` has a doc comment
/// or an attribute, because schemars then leaves the names out of the map's schema.
pub fn keyed_by<K: JsonSchema>(schema: &mut Schema) {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    set(schema, "propertyNames", K::json_schema(&mut settings.into_generator()));
}

/// On a struct: a bare string stands for a table in which only this field is set.
pub fn shorthand(field: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| set(schema, "x-shorthand", field)
}

/// A relative [`PluginPath`](crate::PluginPath) must lead to a file.
pub fn existing_file(schema: &mut Schema) {
    set(schema, "x-existing", "file");
}

/// A relative [`PluginPath`](crate::PluginPath) must lead to a folder.
pub fn existing_folder(schema: &mut Schema) {
    set(schema, "x-existing", "folder");
}

/// A plugin must give this [`PluginPath`](crate::PluginPath) relative to its own folder.
pub fn inside_plugin(schema: &mut Schema) {
    set(schema, "x-inside-plugin", true);
}

/// The [`PluginPath`](crate::PluginPath) must have this extension and, if it is relative, lead to
/// a file of at most this size.
pub fn file_of(extension: &'static str, max_bytes: u64) -> impl FnMut(&mut Schema) {
    move |schema| {
        existing_file(schema);
        set(schema, "x-file-of", json!([extension, max_bytes]));
    }
}

/// The field, enum value or type does not exist in this release, nor in earlier ones.
pub fn added_after(release: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| set(schema, "x-added-after", release)
}

/// The field or enum value exists in this release, but not in later ones.
pub fn removed_after(release: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| set(schema, "x-removed-after", release)
}

/// It is not known in which release the change of [`added_after`], [`removed_after`] or [`formerly`]
/// came, only that those after `release` have it. The releases in between take the name, with a note.
pub fn unsure_until(release: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| set(schema, "x-unsure-until", release)
}

/// Up to and including the release `until`, the field or enum value was called `name`. For a
/// setting, give the whole former key, with its section.
pub fn formerly(name: &'static str, until: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| append(schema, "x-formerly", json!([name, until]))
}

/// Up to and including the release `until`, the value had the type `Old`. A stored value or a
/// plugin's that is not valid today, but is an `Old`, goes through `convert`. The plugin gets a
/// warning. If the result is `None`, the value is invalid, as it is without this attribute.
///
/// ```
/// use moonkeep_contract::policy::converted;
///
/// #[derive(schemars::JsonSchema)]
/// struct Editor {
///     /// The column at which lines wrap. This was once a switch.
///     #[schemars(transform = converted("1.4.0", |wraps: bool| Some(if wraps { 80 } else { 0 })))]
///     wrap: u16,
/// }
/// ```
pub fn converted<Old: DeserializeOwned + 'static, New: Serialize + 'static>(
    until: &'static str,
    convert: fn(Old) -> Option<New>,
) -> impl FnMut(&mut Schema) {
    move |schema| {
        let on_json =
            move |old: &Json| serde_json::to_value(convert(Old::deserialize(old).ok()?)?).ok();
        if let Some(position) = crate::convert::note(Arc::new(on_json)) {
            append(schema, "x-converted", json!([until, position]));
        }
    }
}

fn set(schema: &mut Schema, keyword: &str, value: impl Into<Json>) {
    schema.ensure_object().insert(keyword.to_owned(), value.into());
}

fn append(schema: &mut Schema, keyword: &str, value: impl Into<Json>) {
    let entry = schema.ensure_object().entry(keyword).or_insert_with(|| json!([]));
    if let Json::Array(values) = entry {
        values.push(value.into());
    }
}
