//! What a runner tells the app about its plugins.

use std::fmt;
use std::sync::Arc;

use moonkeep_value::Finding;

use crate::pass::Plugin;

/// Something that has happened to a running plugin. It displays with its cause and traceback.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Notice {
    /// What has happened.
    pub kind: NoticeKind,
    /// The plugin.
    pub plugin: Arc<Plugin>,
    /// What is wrong, if anything is. A script's traceback is in its notes.
    pub finding: Option<Finding>,
}

/// The kinds of [`Notice`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NoticeKind {
    /// It has started, perhaps in place of an earlier version.
    Started,
    /// It does not load or start, and nothing of it runs.
    NotStarted,
    /// Its new version does not load or start, so its last good one keeps running.
    KeptLastGood,
    /// One of its handlers or commands has failed, or has no effect. It keeps running.
    Failed,
    /// It no longer runs.
    Stopped,
}

impl Notice {
    /// `finding` gets its place among the plugin's files.
    pub(super) fn new(kind: NoticeKind, plugin: &Arc<Plugin>, finding: Option<Finding>) -> Self {
        Self { kind, plugin: Arc::clone(plugin), finding: finding.map(|it| plugin.locate(it)) }
    }
}

/// A script's error, with its traceback.
pub(super) fn traced(error: &moonkeep_runtime::Error) -> Finding {
    error
        .traceback()
        .iter()
        .fold(error.to_finding(), |finding, frame| finding.with_note(frame.to_string()))
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            NoticeKind::Started => "has started",
            NoticeKind::NotStarted => "does not start",
            NoticeKind::KeptLastGood => "keeps running in its last good version",
            NoticeKind::Failed => "has failed",
            NoticeKind::Stopped => "has stopped",
        };
        match &self.plugin.name {
            Some(name) => write!(formatter, "{name:?} {what}")?,
            None => write!(formatter, "the plugin in {:?} {what}", self.plugin.folder)?,
        }
        let Some(finding) = &self.finding else { return Ok(()) };
        // A script chooses the text of its errors, and this may go to a terminal.
        let plain = |text: &str| text.replace(char::is_control, " ");
        write!(formatter, ": {}", plain(&finding.to_string()))?;
        finding.notes.iter().try_for_each(|note| write!(formatter, "\n  {}", plain(note)))
    }
}

pub(super) fn log(notice: Notice) {
    let level = if notice.finding.is_some() { log::Level::Warn } else { log::Level::Info };
    log::log!(level, "{notice}");
}
