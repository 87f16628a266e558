//! The outcome of a call, in the form that the client's revision of MCP takes.

use moonkeep_contract::Id;
use moonkeep_tools::{Answer, Artifact, Error, ErrorKind};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ProtocolVersion};

use super::artifacts::{base64, contents, resource};
use super::session::Session;
use crate::commands::tools::explain;

/// A new chat alone would not help, since clients keep their servers running.
const START_AGAIN: &str = "the user must start a new chat and restart this MCP server";

impl Session {
    pub(super) fn result(
        &self,
        tool: &str,
        outcome: Result<Answer, Error>,
        protocol: Option<&ProtocolVersion>,
    ) -> Result<CallToolResult, ErrorData> {
        let error = match outcome {
            Ok(answer) => return Ok(self.success(tool, answer, protocol)),
            Err(error) => error,
        };
        let text = match error.kind() {
            ErrorKind::Unknown => return Err(ErrorData::invalid_params(explain(&error), None)),
            ErrorKind::Blocked(_) | ErrorKind::Restricted
                if self.is_held_back_by_its_past(tool) =>
            {
                format!("{error}; {START_AGAIN}")
            }
            _ => explain(&error),
        };
        // As a result, so that the model reads it and can do better.
        Ok(CallToolResult::error(vec![ContentBlock::text(text)]))
    }

    /// The text always carries the data, because some clients show nothing else. A tool that has an
    /// output schema must give structured content, however long that is.
    fn success(
        &self,
        tool: &str,
        answer: Answer,
        protocol: Option<&ProtocolVersion>,
    ) -> CallToolResult {
        let (text, is_whole) = answer.text();
        let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
        if let Some(plugin) = answer.plugin {
            let blocks = answer.artifacts.iter().map(|it| self.block(plugin, it, protocol));
            result.content.extend(blocks);
        }
        let has_schema =
            || self.offer.borrow().iter().any(|it| it.name == tool && it.output_schema.is_some());
        result.structured_content =
            Some(answer.result).filter(|it| it.is_object() && (is_whole || has_schema()));
        result
    }

    /// A client refuses a whole result for one kind of content that its revision lacks.
    fn block(
        &self,
        plugin: Id,
        artifact: &Artifact,
        protocol: Option<&ProtocolVersion>,
    ) -> ContentBlock {
        // Revisions are dates.
        let is_from =
            |first: ProtocolVersion| protocol.is_none_or(|it| it.as_str() >= first.as_str());
        let resource = resource(plugin, artifact);
        let read = || self.toolbox.read_artifact(&self.conversation, plugin, &artifact.name).ok();
        match artifact.attached.then(read).flatten() {
            Some(bytes) => match (image_type(&bytes), resource.mime_type.as_deref()) {
                (Some(kind), _) => ContentBlock::image(base64(&bytes), kind),
                (_, Some(kind))
                    if kind.starts_with("audio/") && is_from(ProtocolVersion::V_2025_03_26) =>
                {
                    ContentBlock::audio(base64(&bytes), kind)
                }
                _ => ContentBlock::resource(contents(resource, bytes)),
            },
            None if is_from(ProtocolVersion::V_2025_06_18) => ContentBlock::resource_link(resource),
            None => ContentBlock::text(format!("Saved as the resource {}", resource.uri)),
        }
    }
}

/// Model vendors take these four, and refuse an image whose content is not of its stated type.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
