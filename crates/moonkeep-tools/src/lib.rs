//! Tool plugins: permissions, calls, and host functions that check every access.

mod ctx;
mod permission;

pub use ctx::{
    Artifact, KnowledgeBase, KnowledgeDocument, KnowledgeError, KnowledgeHit, ToolLimits,
};
pub use permission::{HostPattern, InvalidPermission, Permission, VariableName};
