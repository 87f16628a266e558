//! How this host's connections reach their servers.

use moonkeep_plugins::Network;

use super::Host;
use crate::host::Distribution;

impl Host {
    /// The proxies of the host's environment, and the extra roots that its settings and the
    /// machine's policy name now. Syncing, tools and document search all connect this way.
    pub fn network(&self) -> Network {
        let of_app = self.catalog().role::<Distribution>().and_then(|it| it.extra_roots);
        let of_app = of_app.map(|read| read(self)).unwrap_or_default();
        let roots = match self.loader.policy() {
            Some(policy) => policy.extra_roots(of_app),
            None => of_app,
        };
        self.loader.environment.network().with_extra_roots(roots)
    }

    /// The [`network`](Self::network) for `address` alone. Plain HTTP needs no roots, and so is
    /// spared reading the policy.
    #[doc(hidden)]
    pub fn network_for(&self, address: &str) -> Network {
        if address.starts_with("http://") {
            self.loader.environment.network()
        } else {
            self.network()
        }
    }
}
