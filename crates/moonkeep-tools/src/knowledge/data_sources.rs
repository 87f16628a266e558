//! The organization's ERI servers.

use std::env;
use std::sync::Arc;

use moonkeep_guard::services::{Credentials, EriService, SecretField};
use moonkeep_host::Host;
use moonkeep_knowledge::{EriClient, Error, Network, SignIn, Source};

use super::{Knowledge, reveal, services};
use crate::threads::lock;

/// A client that stays signed in for as long as its service, credentials and network stay the same.
pub(super) struct Session {
    service: EriService,
    sign_in: SignIn,
    network: Network,
    client: Arc<EriClient>,
}

impl Knowledge {
    pub(super) fn data_sources(&self, host: &Host) -> Vec<Source> {
        let mut sessions = lock(&self.sessions);
        let earlier = std::mem::take(&mut *sessions);
        let source = |service: EriService| {
            let (name, demands) = (service.name.clone(), service.demands.clone());
            match Session::resume(host, service, &earlier) {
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
    fn resume(host: &Host, service: EriService, earlier: &[Self]) -> Result<Self, Error> {
        let sign_in = sign_in(host, &service.credentials)?;
        let network = host.network_for(&service.address);
        let is_same =
            |it: &&Self| it.service == service && it.sign_in == sign_in && it.network == network;
        let client = match earlier.iter().find(is_same) {
            Some(session) => Arc::clone(&session.client),
            None => {
                let client = EriClient::new(&service.address, sign_in.clone())?
                    .with_network(network.clone());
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

fn sign_in(host: &Host, credentials: &Credentials) -> Result<SignIn, Error> {
    let required = |secret: &SecretField| {
        let SecretField { table, id, field, .. } = secret;
        reveal(host, *secret)?.ok_or_else(|| {
            Error::Setup(format!(
                "it has no `{field}`; enter one with `secret set {table} {id} {field}`"
            ))
        })
    };
    Ok(match credentials {
        Credentials::None => SignIn::None,
        Credentials::Token(token) => SignIn::Token(required(token)?),
        Credentials::Password(user, password) => {
            SignIn::Password { user: user.clone(), password: required(password)? }
        }
        Credentials::AccountPassword(password) => {
            let variable = if cfg!(windows) { "USERNAME" } else { "USER" };
            let user = env::var(variable).map_err(|_| {
                Error::Setup(format!(
                    "the account's name is unknown; set the variable `{variable}`"
                ))
            })?;
            SignIn::Password { user, password: required(password)? }
        }
        _ => {
            let cause = "its way of signing in is not supported; use a token or a password";
            return Err(Error::Setup(cause.to_owned()));
        }
    })
}
