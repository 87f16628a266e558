//! The JSON Schemas of everything that a host stores.

use moonkeep_contract::Root;

use crate::catalog::Catalog;
use crate::pass::Files;

impl Catalog {
    /// A root for all JSON that a host of this catalog stores or reads: `file/…` for the files of a
    /// home, then `settings/SECTION`, `object/TABLE` and `live/TABLE`.
    ///
    /// ```
    /// use moonkeep_contract::{Registry, check};
    ///
    /// # #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    /// # #[serde(default)]
    /// # struct Editor { width: u16 }
    /// let catalog = moonkeep_host::Catalog::builder("notes").settings::<Editor>("Editor").build()?;
    /// let registry = Registry::new(catalog.roots())?;
    /// check::defaults(&registry)?;
    /// assert_eq!(registry.schemas()["settings/Editor"]["properties"]["width"]["maximum"], 65535);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn roots(&self) -> Vec<Root> {
        (Files::roots().into_iter())
            .chain(moonkeep_store::roots())
            .chain(self.plugin_types().iter().flat_map(|it| (it.roots)()))
            .chain(self.settings().sections().iter().map(|it| it.root().clone()))
            .chain(self.object_types().iter().map(|it| it.root().clone()))
            .chain(self.live_types().iter().map(|it| it.root().clone()))
            .collect()
    }
}
