//! What a descriptor can see and say while one of its objects is imported.

use std::any::Any;

use moonkeep_value::Finding;
use serde_json::Value as Json;

use crate::{Descriptor, codes};

/// An import under way, as [`Descriptor::import`] sees it. The user has not agreed yet, so nothing
/// that the object names may be looked up.
#[derive(Debug)]
pub struct Importing<'a> {
    app: &'a dyn Any,
    pub(super) hosts: Vec<String>,
    /// The fields that may hold a relative path, each with the home's folder that it must lie in.
    pub(super) home_folders: Vec<(&'static str, &'static str)>,
    /// With paths from the object.
    pub(super) hints: Vec<Finding>,
}

impl<'a> Importing<'a> {
    pub(super) fn new(app: &'a dyn Any) -> Self {
        Self { app, hosts: Vec::new(), home_folders: Vec::new(), hints: Vec::new() }
    }

    /// Whatever runs the import, if that is an `A`. Under a host, it is that `Host`.
    ///
    /// A check that relies on this is skipped when something else runs the import. Prefer
    /// [`Importer::review`](crate::Importer::review), or a catalog's `review_import`.
    pub fn app<A: Any>(&self) -> Option<&A> {
        self.app.downcast_ref()
    }

    /// Names a host that the object would send requests to, and with them its secrets.
    pub fn contacts(&mut self, host: impl Into<String>) {
        self.hosts.push(host.into());
    }

    /// Lets `field` keep a relative path to a file in `folder` of the home. Any other relative path
    /// is dropped, since it starts at a plugin that is not here.
    pub fn allow_home_folder(&mut self, field: &'static str, folder: &'static str) {
        self.home_folders.push((field, folder));
    }

    /// Tells the user that something in `field` will not work here. It does not stop the import.
    pub fn hint(&mut self, field: &str, cause: impl Into<String>, remedy: impl Into<String>) {
        let finding = Finding::warning(codes::UNAVAILABLE, cause).with_help(remedy);
        self.hints.push(finding.at(field.into()));
    }

    /// Refuses the import because of `field`.
    pub fn refuse(&mut self, field: &str, cause: impl Into<String>, remedy: impl Into<String>) {
        let finding = Finding::error(codes::NOT_IMPORTABLE, cause).with_help(remedy);
        self.hints.push(finding.at(field.into()));
    }
}

/// Runs `change` on the object with these `fields`. `None` if they are not those of a `T`.
pub(crate) fn change<T: Descriptor>(
    fields: &Json,
    importing: &mut Importing<'_>,
    change: impl FnOnce(&mut T, &mut Importing<'_>),
) -> Option<Json> {
    let mut object = T::deserialize(fields).ok()?;
    change(&mut object, importing);
    serde_json::to_value(object).ok()
}
