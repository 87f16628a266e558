//! AI Studio's catalog, held to the facts of its formats through real plugins.

mod acme;
mod adoption;
mod approvals;
mod assistants;
mod facts;
mod guard;
mod guide;
mod languages;
mod lints;
mod live;
mod metadata;
mod notes;
mod objects;
mod releases;
mod sharing;
mod support;
