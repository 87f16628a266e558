//! Sandboxed Lua plugins for an app, and a way for an organization to manage the app through them.
//!
//! An app declares its settings and objects as ordinary structs in a [`Catalog`], and opens a
//! [`Host`] on a home folder. The plugins in that folder lock settings, offer defaults and bring
//! objects. When a plugin goes, the user's own data is back.
//!
//! **Invariant:** this crate only re-exports. What most apps need is at its root, and each module
//! is a crate that also works alone. Items that these pages do not show are for Moonkeep's own
//! crates, and may change in any release.
//!
//! ```
//! use moonkeep::{Catalog, Host, Source};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(default, rename_all = "PascalCase")]
//! struct Editor {
//!     /// The column at which lines wrap.
//!     width: u16,
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let home = folder.path();
//! let catalog = Catalog::builder("notes").settings::<Editor>("Editor").build()?;
//! let host = Host::open(catalog, home)?;
//! host.set("Editor.Width", 100)?; // An error would name the plugin that locks it.
//! assert_eq!(host.settings::<Editor>().width, 100);
//! assert_eq!(host.get("Editor.Width")?.source, Source::User);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! No feature is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `async` | Host functions that await, on any executor |
//! | `sync` | Downloading the organization's configurations over HTTP |
//! | `watch` | Reloading when plugins or the stored state change |
//! | `keyring` | The system's keyring as a store for the user's secrets |
//! | `sqlite` | Backing up and restoring the app's own SQLite databases |
//! | `access` | The module `access`: a guard for the app's own web server on the loopback address |
//! | `guard` | The module `guard`: what may reach which model |
//! | `tools` | The module `tools`: plugins that AI models call |
//! | `knowledge` | The modules `knowledge` and `search`: document search, alone and in a host |
//! | `documents` | Reading PDF, DOCX and HTML files for that search |
//! | `local-embeddings` | Embedding models that run in this process |
//! | `ai-studio` | The module `ai_studio`: MindWork AI Studio's catalog |

#[cfg(feature = "access")]
pub use moonkeep_access as access;
#[cfg(feature = "ai-studio")]
pub use moonkeep_ai_studio as ai_studio;
pub use moonkeep_contract as contract;
pub use moonkeep_contract::{Id, Markdown, PluginPath, Ref, Secret, Text, policy};
#[cfg(feature = "guard")]
pub use moonkeep_guard as guard;
pub use moonkeep_host as host;
pub use moonkeep_host::{
    Action, Api, Catalog, Change, Checker, Edit, Error, Host, Live, Loading, Object, Plugin,
    PluginType, Report, Runner,
};
pub use moonkeep_http as http;
#[cfg(feature = "knowledge")]
pub use moonkeep_knowledge as knowledge;
pub use moonkeep_objects as objects;
pub use moonkeep_objects::{Descriptor, Exporting, Import, Importing, LiveContent, Rules, Terms};
pub use moonkeep_plugins as plugins;
pub use moonkeep_runtime as runtime;
#[cfg(feature = "knowledge")]
pub use moonkeep_search as search;
pub use moonkeep_settings as settings;
pub use moonkeep_settings::{AppLayer, Source};
pub use moonkeep_snippet as snippet;
pub use moonkeep_store as store;
#[cfg(feature = "tools")]
pub use moonkeep_tools as tools;
pub use moonkeep_value as value;
pub use moonkeep_value::Finding;
