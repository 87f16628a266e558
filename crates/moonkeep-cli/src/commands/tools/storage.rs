//! What `plugin remove` must know of a tool plugin's storage.

use std::fs::File;
use std::io::Write as _;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use moonkeep_contract::Id;
use moonkeep_host::Host;

use crate::context::Context;

/// What removing the local tool plugin with this ID would destroy, if that is worth a question.
/// Grants and settings alone are not.
pub(in crate::commands) fn valuables(
    context: &Context,
    host: &Arc<Host>,
    id: Id,
) -> Option<String> {
    let has_data = super::toolbox(context, Arc::clone(host)).is_ok_and(|it| it.has_data(id));
    has_data.then(|| "storage, files, artifacts and documents".to_owned())
}

/// Writes the storage of the local plugin with this ID to a new file, as JSON.
pub(in crate::commands) fn export(
    context: &Context,
    host: &Arc<Host>,
    id: Id,
    path: &Path,
) -> Result<()> {
    let storage = super::toolbox(context, Arc::clone(host))?.export_storage(id)?;
    let json = serde_json::to_string_pretty(&storage)?;
    File::create_new(path)
        .and_then(|mut file| writeln!(file, "{json}").and_then(|()| file.sync_all()))
        .with_context(|| format!("nothing was removed: cannot create {}", path.display()))
}
