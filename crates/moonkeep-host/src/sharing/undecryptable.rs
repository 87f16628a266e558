//! Whether this machine can open the encrypted values that are in force on it.

use moonkeep_contract::Secret;
use moonkeep_store::ErrorKind;
use moonkeep_value::{Finding, KeyPath};

use crate::codes;
use crate::error::Error;
use crate::host::Host;
use crate::pass::{Record, secrets_in};

impl Host {
    /// Tries every encrypted value of the plugins that are in force, and gives a warning for each
    /// plugin that has some which do not open. A pass never decrypts, so it cannot tell.
    pub fn decryption_findings(&self) -> Vec<Finding> {
        self.undecryptable(|_| true)
    }

    /// Like [`decryption_findings`](Self::decryption_findings), for the records that are `wanted`.
    pub(crate) fn undecryptable(&self, wanted: impl Fn(&Record) -> bool) -> Vec<Finding> {
        let now = self.snapshot();
        let live = self.catalog().live_types().iter().flat_map(|it| now.outcome.live.get(it));
        let records = now.view.state.in_force().into_iter().filter(|record| wanted(record));
        let findings = records.filter_map(|record| {
            let claims = record.settings.iter().map(|(_, claim)| claim.value());
            let objects = record.objects.iter().map(|(_, object)| &object.fields);
            let live = live.clone().filter(|it| it.origin.plugin == Some(record.id));
            let mut secrets = Vec::new();
            for data in claims.chain(objects).chain(live.map(|it| &it.fields)) {
                secrets_in(data, &KeyPath::root(), &mut secrets);
            }
            self.try_all(record, secrets.iter().map(|(_, secret)| secret))
        });
        findings.collect()
    }

    fn try_all<'a>(
        &self,
        record: &Record,
        secrets: impl Iterator<Item = &'a Secret>,
    ) -> Option<Finding> {
        let errors: Vec<Error> = secrets.filter_map(|it| self.decrypt(it).err()).collect();
        let values = match errors.len() {
            1 => format!("1 encrypted value of {} does", record.origin()),
            count => format!("{count} encrypted values of {} do", record.origin()),
        };
        let (message, help) = match errors.first()? {
            Error::Store(error) if error.kind() == ErrorKind::WrongKey => {
                let origin = self.loader.policy()?.secret()?.origin().to_owned();
                let help = "give this machine the secret that the plugin was encrypted with";
                (format!("{values} not decrypt with the secret in {origin}"), help.to_owned())
            }
            error => (format!("{values} not decrypt: {error}"), error.hint().unwrap_or_default()),
        };
        Some(Finding::warning(codes::UNDECRYPTABLE, message).with_help(help))
    }
}
