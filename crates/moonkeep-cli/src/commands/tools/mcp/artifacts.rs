//! Artifacts as MCP resources.

use base64::Engine as _;
use moonkeep_contract::Id;
use moonkeep_tools::{Artifact, Error};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{Resource, ResourceContents};

use super::session::Session;

const SCHEME: &str = "artifact://";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub(super) fn resource(plugin: Id, artifact: &Artifact) -> Resource {
    let uri = format!("{SCHEME}{plugin}/{}", utf8_percent_encode(&artifact.name, RESERVED));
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
        let find = || {
            let (plugin, name) = uri.strip_prefix(SCHEME)?.split_once('/')?;
            let (plugin, name) =
                (plugin.parse().ok()?, percent_decode_str(name).decode_utf8().ok()?);
            Some((plugin, self.conversation.artifact(plugin, &name)?))
        };
        let Some((plugin, artifact)) = find() else { return Ok(None) };
        let bytes = self.toolbox.read_artifact(&self.conversation, plugin, &artifact.name)?;
        Ok(Some(contents(resource(plugin, &artifact), bytes)))
    }
}

pub(super) fn contents(resource: Resource, bytes: Vec<u8>) -> ResourceContents {
    let contents = match String::from_utf8(bytes) {
        Ok(text) => ResourceContents::text(text, resource.uri),
        Err(binary) => ResourceContents::blob(base64(binary.as_bytes()), resource.uri),
    };
    resource.mime_type.into_iter().fold(contents, ResourceContents::with_mime_type)
}

pub(super) fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}
