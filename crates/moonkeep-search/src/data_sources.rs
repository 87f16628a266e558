//! The organization's ERI servers.

use std::sync::Arc;

use moonkeep_guard::services::{Credentials, EriService, SecretField};
use moonkeep_host::Host;
use moonkeep_knowledge::{EriClient, Error, Network, SignIn, Source};

use crate::{Search, lock, retry_policy, reveal, services};

/// A client that stays signed in for as long as its service, credentials and network stay the same.
pub(crate) struct Session {
    service: EriService,
    sign_in: SignIn,
    network: Network,
    client: Arc<EriClient>,
}

impl Search {
    pub(crate) fn data_sources(&self, host: &Host) -> Vec<Source> {
        let mut sessions = lock(&self.sessions);
        let earlier = std::mem::take(&mut *sessions);
        let source = |service: EriService| {
            let (name, demands) = (service.name.clone(), service.demands.clone());
            let sign_in = sign_in(host, &service.credentials, self.secret_hint.as_deref());
            match sign_in.and_then(|sign_in| Session::resume(host, service, sign_in, &earlier)) {
                Ok(session) => {
                    let client = Arc::clone(&session.client);
                    sessions.push(session);
                    Source::eri(name, demands, client)
                }
                Err(error) => Source::broken(name, demands, error),
            }
        };
        services(host).into_iter().flat_map(|it| it.data_sources(host)).map(source).collect()
    }
}

impl Session {
    fn resume(
        host: &Host,
        service: EriService,
        sign_in: SignIn,
        earlier: &[Self],
    ) -> Result<Self, Error> {
        let network = host.network_for(&service.address);
        let is_same =
            |it: &&Self| it.service == service && it.sign_in == sign_in && it.network == network;
        let client = match earlier.iter().find(is_same) {
            Some(session) => Arc::clone(&session.client),
            None => {
                let client = EriClient::new(&service.address, sign_in.clone())?
                    .with_network(network.clone())
                    .with_retry_policy(retry_policy(service.timeout));
                let client = service
                    .retrieval_process
                    .iter()
                    .fold(client, EriClient::with_retrieval_process);
                service.max_matches.into_iter().fold(client, EriClient::with_max_matches).into()
            }
        };
        Ok(Self { service, sign_in, network, client })
    }
}

fn sign_in(
    host: &Host,
    credentials: &Credentials,
    hint: Option<&crate::SecretHint>,
) -> Result<SignIn, Error> {
    let required = |secret: &SecretField| {
        reveal(host, *secret)?.ok_or_else(|| {
            let remedy = hint.map_or("put one in the secret store".to_owned(), |hint| hint(secret));
            Error::Setup(format!("it has no `{}`; {remedy}", secret.field))
        })
    };
    Ok(match credentials {
        Credentials::None => SignIn::None,
        Credentials::Token(token) => SignIn::Token(required(token)?),
        Credentials::Password(user, password) => {
            SignIn::Password { user: user.clone(), password: required(password)? }
        }
        Credentials::AccountPassword(password) => {
            let user = whoami::username().map_err(|cause| {
                Error::Setup(format!("the system does not name this account: {cause}; use a token"))
            })?;
            SignIn::Password { user, password: required(password)? }
        }
        _ => {
            let cause = "its way of signing in is not supported; use a token or a password";
            return Err(Error::Setup(cause.to_owned()));
        }
    })
}
