//! Which format of encrypted value AI Studio is given.

use moonkeep_contract::Target;
use moonkeep_host::Host;
use moonkeep_store::EncryptionFormat;

use crate::V26_9_1;
use crate::settings::{self, App};

pub(crate) fn format(host: &Host, target: Target) -> EncryptionFormat {
    match host.cached_settings::<App>().enterprise_encryption_export_format {
        settings::EncryptionFormat::V2 if target.is_after(V26_9_1) => EncryptionFormat::V2,
        _ => EncryptionFormat::V1,
    }
}
