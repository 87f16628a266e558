//! The proxy variables and the extra roots, as one value.

use std::fmt;

use crate::ExtraRoots;

/// How servers are reached: through which proxy, and trusting which roots besides the system's.
///
/// The proxy is `https_proxy` or `http_proxy`, by the address's scheme, or else `all_proxy`. Each
/// may be in upper case. A loopback address takes none, nor does a host in `no_proxy` or below one.
/// Without such a variable, [`Network::current`] takes the proxy from the settings of Windows or macOS.
#[derive(Clone, PartialEq, Eq)]
pub struct Network {
    pub(crate) https_proxy: Option<Variable>,
    pub(crate) http_proxy: Option<Variable>,
    pub(crate) no_proxy: Option<Variable>,
    pub(crate) uses_system_proxy: bool,
    pub(crate) extra_roots: ExtraRoots,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Network {
    /// This process's proxy variables as they are now, the system's proxy, and no extra roots.
    pub fn current() -> Self {
        Self::from_variables(|name| std::env::var(name).ok()).with_system_proxy()
    }

    /// The proxy variables as `read` gives them, and no extra roots. A blank one counts as not set.
    pub fn from_variables(read: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| {
            [name.to_owned(), name.to_ascii_uppercase()].into_iter().find_map(|name| {
                let value = read(&name)?.trim().to_owned();
                (!value.is_empty()).then_some(Variable { name, value })
            })
        };
        let proxy = |name| variable(name).or_else(|| variable("all_proxy"));
        Self {
            https_proxy: proxy("https_proxy"),
            http_proxy: proxy("http_proxy"),
            no_proxy: variable("no_proxy"),
            uses_system_proxy: false,
            extra_roots: ExtraRoots::default(),
        }
    }

    /// Falls back to the proxy in the system's settings, on a system that has such settings.
    #[doc(hidden)]
    #[must_use]
    pub fn with_system_proxy(self) -> Self {
        Self { uses_system_proxy: cfg!(any(windows, target_os = "macos")), ..self }
    }

    /// Trusts further root certificates, each time only for a host that they allow.
    #[must_use]
    pub fn with_extra_roots(self, extra_roots: ExtraRoots) -> Self {
        Self { extra_roots, ..self }
    }
}

/// Leaves out the proxies, whose addresses may hold a password.
impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Network")
            .field("extra_roots", &self.extra_roots)
            .finish_non_exhaustive()
    }
}
