//! Assistants: a form whose inputs become one request to a model, or a launcher for a prepared chat.
//!
//! An [`Assistant`](crate::plugins::Assistant) plugin has a [`Definition`]. [`usability`] tells
//! whether the user may open it, and a [`Session`] is one filling-in of its form.
//!
//! **Invariant:** nothing here draws anything, calls a model, or opens a file or an address that a
//! form names. Those are the app's to do.
//!
//! ```
//! use moonkeep_ai_studio::assistant::Session;
//! use moonkeep_host::Checker;
//!
//! let (catalog, folder) = (moonkeep_ai_studio::catalog(), tempfile::tempdir()?);
//! catalog.new_plugin("ASSISTANT", Default::default(), folder.path())?;
//! let plugin = Checker::new(catalog).check(&[folder.path()]).plugins.remove(0);
//!
//! let mut session = Session::open(&plugin)?;
//! session.set_text("question", "Why is the sky blue?")?;
//! assert!(session.request().prompt.contains("Why is the sky blue?"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod component;
mod declarations;
mod definition;
mod error;
mod helpers;
pub(crate) mod outline;
mod prompt;
mod prop;
mod returned;
mod session;
mod state;
mod time_format;
mod tree;
mod usability;

pub use self::component::{Component, Image};
pub use self::declarations::ComponentType;
pub use self::definition::{Body, ChatSystemPrompt, Definition, Form, Launcher};
pub use self::error::{Error, ErrorKind};
pub(crate) use self::helpers::HELPERS;
use self::prop::Prop;
pub use self::prop::{Item, ListEntry};
pub use self::session::{Request, Session};
pub use self::state::InputValue;
pub use self::usability::{Audit, Obstacle, Usability, usability};

/// The global that holds an assistant.
pub(crate) const ASSISTANT: &str = "ASSISTANT";
