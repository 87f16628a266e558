//! The Python that runs tools' scripts, and what it lacks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_host::Plugin;

use super::Toolbox;
use crate::ctx::Interpreter;
use crate::{Error, ToolPlugin};

impl Toolbox {
    /// Names the interpreter, or the folder of a virtual environment, for `ctx.shell.runPython`.
    /// Without this, it is the first `python3` or `python` on the `PATH`.
    #[must_use]
    pub fn with_python(self, path: impl Into<PathBuf>) -> Self {
        Self { python: Arc::new(Interpreter::named(path.into())), ..self }
    }

    /// The interpreter that runs scripts, as an absolute path.
    ///
    /// # Errors
    /// There is no working one.
    pub fn python(&self) -> Result<PathBuf, Error> {
        Ok(self.python.executable()?)
    }

    /// The running tool plugins, those on trial included.
    ///
    /// # Errors
    /// The user's grants cannot be read.
    #[doc(hidden)]
    pub fn plugins(&self) -> Result<Vec<Plugin>, Error> {
        Ok(self.inventory()?.owners.iter().map(|it| it.plugin.clone()).collect())
    }

    /// For each of `plugins` that has `PYTHON_PACKAGES`, those that are not installed or too old, in
    /// the form that `pip install` takes. Python is started only if there is such a plugin.
    ///
    /// # Errors
    /// There is no working Python.
    #[doc(hidden)]
    pub fn missing_packages(&self, plugins: &[Plugin]) -> Result<BTreeMap<Id, Vec<String>>, Error> {
        let needs = plugins.iter().filter_map(|it| Some((it.id?, it.content::<ToolPlugin>()?)));
        let needs = Vec::from_iter(needs.filter(|(_, it)| !it.packages.is_empty()));
        let installed = if needs.is_empty() { BTreeMap::new() } else { self.python.packages()? };
        let missing = |(id, plugin): (Id, &ToolPlugin)| {
            let unmet = plugin.packages.iter().filter(|it| !it.is_met(&installed));
            (id, unmet.map(|it| it.written.clone()).collect())
        };
        Ok(needs.into_iter().map(missing).collect())
    }
}
