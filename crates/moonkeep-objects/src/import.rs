//! Turning a plugin's object into one of the user's.

use std::any::Any;

use moonkeep_value::Finding;
use serde_json::Value as Json;

use crate::{Descriptor, ObjectType, codes};

/// An import under way, as [`Descriptor::import`] sees it. The user has not agreed yet, so nothing
/// that the object names may be looked up.
#[derive(Debug)]
pub struct Importing<'a> {
    app: &'a dyn Any,
    imported: Imported,
}

/// A plugin's object as the user would own it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Imported {
    /// Its fields.
    pub fields: Json,
    /// The hosts that it would send requests to, and with them its secrets.
    pub hosts: Vec<String>,
    /// The fields that may hold a relative path, each with the home's folder that it must lie in.
    pub home_folders: Vec<(&'static str, &'static str)>,
    /// What the user should know, with paths from the object.
    pub hints: Vec<Finding>,
}

impl Importing<'_> {
    /// Whatever runs the import, if that is an `A`. Under a host, it is that `Host`.
    pub fn app<A: Any>(&self) -> Option<&A> {
        self.app.downcast_ref()
    }

    /// Names a host that the object would send requests to, and with them its secrets.
    pub fn contacts(&mut self, host: impl Into<String>) {
        self.imported.hosts.push(host.into());
    }

    /// Lets `field` keep a relative path to a file in `folder` of the home. Any other relative path
    /// is dropped, since it starts at a plugin that is not here.
    #[doc(hidden)]
    pub fn allow_home_folder(&mut self, field: &'static str, folder: &'static str) {
        self.imported.home_folders.push((field, folder));
    }

    /// Tells the user that something in `field` will not work here. It does not stop the import.
    pub fn hint(&mut self, field: &str, cause: impl Into<String>, remedy: impl Into<String>) {
        let finding = Finding::warning(codes::UNAVAILABLE, cause).with_help(remedy);
        self.imported.hints.push(finding.at(field.into()));
    }

    /// Refuses the import because of `field`.
    pub fn refuse(&mut self, field: &str, cause: impl Into<String>, remedy: impl Into<String>) {
        let finding = Finding::error(codes::NOT_IMPORTABLE, cause).with_help(remedy);
        self.imported.hints.push(finding.at(field.into()));
    }
}

pub(crate) fn prepare<T: Descriptor>(fields: &Json, importing: &mut Importing<'_>) -> Option<Json> {
    let mut object = T::deserialize(fields).ok()?;
    object.import(importing);
    serde_json::to_value(object).ok()
}

impl ObjectType {
    /// Makes the changes of [`Descriptor::import`] to the `fields` of a valid entry of a plugin.
    ///
    /// # Errors
    /// The descriptor refuses.
    #[doc(hidden)]
    pub fn make_local(&self, fields: &Json, app: &dyn Any) -> Result<Imported, Vec<Finding>> {
        let mut importing = Importing { app, imported: Imported::default() };
        let Some(fields) = (self.make_local)(fields, &mut importing) else {
            let cause = format!("these are not the fields of `{}`", self.table());
            return Err(vec![Finding::error(codes::NOT_IMPORTABLE, cause)]);
        };
        if importing.imported.hints.iter().any(Finding::is_error) {
            return Err(importing.imported.hints);
        }
        Ok(Imported { fields, ..importing.imported })
    }
}
