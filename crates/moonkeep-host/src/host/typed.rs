//! Reading settings, objects and live content as the app's own structs.

use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use moonkeep_objects::{Descriptor, LiveContent};
use moonkeep_settings::{SectionError, Settings};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Host, Snapshot};
use crate::pass::{Live, Object};

/// What has been decoded from one state, by its type.
pub(super) type Decoded = Mutex<HashMap<TypeId, Box<dyn Any + Send>>>;

impl Host {
    /// The settings of one section. Where `T` refuses their values together, the weakest give way
    /// to their defaults, locks last, and [`findings`](Self::findings) names each.
    ///
    /// Each call builds a new `T`. To read often, use [`cached_settings`](Self::cached_settings).
    ///
    /// # Panics
    /// If the catalog does not have `T`. The same holds for each of the typed reads below.
    pub fn settings<T: Settings>(&self) -> T {
        self.snapshot().settings()
    }

    /// The objects of one type, by number. One that `T` refuses has a finding instead.
    pub fn objects<T: Descriptor>(&self) -> Vec<Object<T>> {
        self.snapshot().objects(self)
    }

    /// The live content of one type, in the order in which to show it.
    pub fn live<T: LiveContent>(&self) -> Vec<Live<T>> {
        self.snapshot().live(self)
    }

    /// Like [`settings`](Self::settings), but decoded only once after each change.
    pub fn cached_settings<T: Settings + Send + Sync>(&self) -> Arc<T> {
        self.cached(|now| Arc::new(now.settings()))
    }

    /// Like [`objects`](Self::objects), but decoded only once after each change.
    pub fn cached_objects<T: Descriptor + Send + Sync>(&self) -> Arc<[Object<T>]> {
        self.cached(|now| now.objects(self).into())
    }

    /// Like [`live`](Self::live), but decoded only once after each change.
    pub fn cached_live<T: LiveContent + Send + Sync>(&self) -> Arc<[Live<T>]> {
        self.cached(|now| now.live(self).into())
    }

    /// Stands for what readers see now. After any change, it points elsewhere.
    #[doc(hidden)]
    pub fn generation(&self) -> Weak<dyn Any + Send + Sync> {
        Arc::<Snapshot>::downgrade(&self.snapshot())
    }

    fn cached<C: Any + Clone + Send>(&self, decode: impl FnOnce(&Snapshot) -> C) -> C {
        let (now, key) = (self.snapshot(), TypeId::of::<C>());
        let cache = || now.decoded.lock().unwrap_or_else(PoisonError::into_inner);
        let known = cache().get(&key).and_then(|it| it.downcast_ref()).cloned();
        // The app's `Deserialize` runs without the lock, since it may itself read from the host.
        known.unwrap_or_else(|| {
            let value = decode(&now);
            cache().insert(key, Box::new(value.clone()));
            value
        })
    }
}

impl Snapshot {
    fn settings<T: Settings>(&self) -> T {
        self.view.settings.section().unwrap_or_else(|error| match error {
            SectionError::Unregistered(_) => absent::<T>(),
            // The view has this as a finding too.
            error => {
                log::error!("`{}` has its defaults: {error}", type_name::<T>());
                T::default()
            }
        })
    }

    fn objects<T: Descriptor>(&self, host: &Host) -> Vec<Object<T>> {
        let object_type = host.catalog().objects().object_type::<T>();
        let objects = self.view.objects(object_type.unwrap_or_else(|| absent::<T>())).iter();
        objects.filter_map(|it| Some(it.with_fields(decode(&it.fields)?))).collect()
    }

    fn live<T: LiveContent>(&self, host: &Host) -> Vec<Live<T>> {
        let live_type = host.catalog().objects().live_type::<T>().unwrap_or_else(|| absent::<T>());
        let typed = |Live { id, origin, fields }: &Live<Json>| {
            Some(Live { id: *id, origin: origin.clone(), fields: decode::<T>(fields)? })
        };
        let mut entries: Vec<_> =
            self.outcome.live.get(live_type).iter().filter_map(typed).collect();
        entries.sort_by_key(|entry| (entry.fields.position(), entry.id));
        entries
    }
}

/// A snapshot has only fields that their type has taken before, so this fails only for a type
/// whose answer depends on something else. serde's message is left out, as it may quote a secret.
fn decode<T: DeserializeOwned>(fields: &Json) -> Option<T> {
    let name = type_name::<T>();
    T::deserialize(fields).inspect_err(|_| log::error!("`{name}` refuses what it took before")).ok()
}

fn absent<T>() -> ! {
    panic!("`{}` is not in the catalog; add it before `build`", type_name::<T>())
}
