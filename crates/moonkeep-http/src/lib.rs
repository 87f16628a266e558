//! Which proxy a connection takes, and which root certificates it trusts.
//!
//! A [`Network`] holds both answers. Downloads, tools and document search all connect through one,
//! so what reaches a server for one of them does for the others.
//!
//! **Invariant:** [`ExtraRoots`] count only for the hosts that they name, at each step of a
//! redirect, and a proxy or bundle that cannot be used is an error, never skipped.
//!
//! ```
//! use moonkeep_http::{ExtraRoots, Network};
//!
//! let roots = ExtraRoots::new("/etc/ssl/example-roots.pem", ["*.example.org"]);
//! assert!(roots.bundle_for("search.example.org").is_some());
//! assert!(roots.bundle_for("example.com").is_none());
//!
//! let network = Network::current().with_extra_roots(roots);
//! assert_ne!(network, Network::current());
//! ```

#[cfg(feature = "client")]
#[doc(hidden)]
pub mod client;
mod error;
mod extra_roots;
mod network;

pub use error::{NetworkError, NetworkErrorKind};
pub use extra_roots::ExtraRoots;
pub use network::Network;
