//! Artifacts as MCP resources.

use base64::Engine as _;
use moonkeep_contract::Id;
use moonkeep_tools::{Artifact, Error};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{Resource, ResourceContents};

use super::session::Session;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub(super) fn resource(plugin: Id, artifact: &Artifact) -> Resource {
    let uri = format!("artifact://{plugin}/{}", utf8_percent_encode(&artifact.name, RESERVED));
    let mut resource = Resource::new(uri, &artifact.name).with_size(artifact.size);
    resource.mime_type = mime_guess::from_path(&artifact.name).first_raw().map(str::to_owned);
    resource
}

impl Session {
    pub(super) fn resources(&self) -> Vec<Resource> {
        self.conversation.artifacts().iter().map(|(plugin, it)| resource(*plugin, it)).collect()
    }

    /// `None` if this conversation has no such resource.
    pub(super) fn read(&self, uri: &str) -> Result<Option<ResourceContents>, Error> {
        self.catch_up();
        let artifacts = self.conversation.artifacts();
        let mut resources = artifacts.iter().map(|(plugin, it)| (*plugin, resource(*plugin, it)));
        let Some((plugin, found)) = resources.find(|(_, it)| it.uri == uri) else {
            return Ok(None);
        };
        let bytes = self.toolbox.read_artifact(&self.conversation, plugin, &found.name)?;
        let contents = match String::from_utf8(bytes) {
            Ok(text) => ResourceContents::text(text, uri),
            Err(binary) => {
                let blob = base64::engine::general_purpose::STANDARD.encode(binary.as_bytes());
                ResourceContents::blob(blob, uri)
            }
        };
        Ok(Some(found.mime_type.into_iter().fold(contents, ResourceContents::with_mime_type)))
    }
}
