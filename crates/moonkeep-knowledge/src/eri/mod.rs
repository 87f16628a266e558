//! A client for version 1 of the External Retrieval Interface.

mod answers;

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http::Method;
use moonkeep_guard::SecurityPolicy;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use self::answers::{AllowedProviders, AnyCase, Context, Requirements, Session};
use crate::http::{Credential, Server};
use crate::{Error, Network, Passage, RetryPolicy, ServerFault};

/// How long the server's security requirement is believed.
const REQUIREMENT_LIFETIME: Duration = Duration::from_secs(60);

/// How to sign in to an ERI server.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SignIn {
    /// Without credentials.
    #[default]
    None,
    /// With this token.
    Token(String),
    /// With a name and a password.
    Password {
        /// The user's name.
        user: String,
        /// The password.
        password: String,
    },
}

/// Searches an ERI server. It signs in when it first has to, and again when its session has expired.
///
/// A [`Source::eri`](crate::Source::eri) adds the check of who may see the passages.
pub struct EriClient {
    server: Server,
    sign_in: SignIn,
    retrieval_process: Option<String>,
    max_matches: Option<usize>,
    session: Mutex<Option<String>>,
    requirement: Mutex<Option<(Instant, AllowedProviders)>>,
}

impl EriClient {
    /// A client for the server at `address`, such as `https://eri.example.org:8443`.
    ///
    /// # Errors
    /// The address is not valid.
    pub fn new(address: &str, sign_in: SignIn) -> Result<Self, Error> {
        Ok(Self {
            server: Server::new(address)?,
            sign_in,
            retrieval_process: None,
            max_matches: None,
            session: Mutex::default(),
            requirement: Mutex::default(),
        })
    }

    /// Chooses one of the server's retrieval processes by its ID. Otherwise the server chooses.
    #[must_use]
    pub fn with_retrieval_process(self, id: impl Into<String>) -> Self {
        Self { retrieval_process: Some(id.into()), ..self }
    }

    /// Caps the passages of one search, however many are asked for.
    #[must_use]
    pub fn with_max_matches(self, max_matches: usize) -> Self {
        Self { max_matches: Some(max_matches), ..self }
    }

    /// Changes the proxies and roots. The default is [`Network::current`].
    #[must_use]
    pub fn with_network(mut self, network: Network) -> Self {
        self.server.network = network;
        self
    }

    /// Changes the time-out and the retries.
    #[must_use]
    pub fn with_retry_policy(mut self, retry_policy: RetryPolicy) -> Self {
        self.server.retry_policy = retry_policy;
        self
    }

    /// The former name of [`with_retry_policy`](Self::with_retry_policy).
    #[must_use]
    pub fn with_patience(self, retry_policy: RetryPolicy) -> Self {
        self.with_retry_policy(retry_policy)
    }

    /// Which providers the server itself allows. Its answer is kept for a minute.
    ///
    /// # Errors
    /// The server fails, or allows no provider.
    pub fn security(&self) -> Result<SecurityPolicy, Error> {
        let known = lock(&self.requirement).filter(|(at, _)| at.elapsed() < REQUIREMENT_LIFETIME);
        let allowed = match known {
            Some((_, allowed)) => allowed,
            None => {
                let AnyCase(answer): AnyCase<Requirements> =
                    self.ask(&Method::GET, "/security/requirements", None)?;
                lock(&self.requirement).insert((Instant::now(), answer.allowed())).1
            }
        };
        match allowed {
            AllowedProviders::Any => Ok(SecurityPolicy::AllowAny),
            AllowedProviders::SelfHosted => Ok(SecurityPolicy::SelfHosted),
            AllowedProviders::None => Err(Error::Closed),
        }
    }

    /// At most `count` passages, in the server's order. Images, sound and video are left out.
    ///
    /// # Errors
    /// The query is blank, or the server fails.
    pub fn search(&self, query: &str, count: usize) -> Result<Vec<Passage>, Error> {
        if query.trim().is_empty() {
            return Err(Error::BlankQuery);
        }
        let count = count.min(self.max_matches.unwrap_or(count)).min(i32::MAX as usize);
        let body = json!({
            "latestUserPrompt": query,
            "latestUserPromptType": "TEXT",
            "thread": { "contentBlocks": [{ "content": query, "role": "USER", "type": "TEXT" }] },
            "retrievalProcessId": self.retrieval_process,
            "parameters": null,
            "maxMatches": count,
        });
        let found: Vec<AnyCase<Context>> = self.ask(&Method::POST, "/retrieval", Some(&body))?;
        let passages = found.into_iter().filter_map(|it| it.0.passage(&self.server.address));
        Ok(passages.take(count).collect())
    }

    fn ask<T: DeserializeOwned>(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Json>,
    ) -> Result<T, Error> {
        let ask =
            |token: &str| self.server.ask(method, path, &[Credential::new("token", token)], body);
        let known = lock(&self.session).clone();
        match known.as_deref().map(ask) {
            None | Some(Err(Error::Server { fault: ServerFault::Unauthorized, .. })) => {
                ask(&self.open_session()?)
            }
            Some(answer) => answer,
        }
    }

    fn open_session(&self) -> Result<String, Error> {
        let (method, credentials) = match &self.sign_in {
            SignIn::None => ("NONE", Vec::new()),
            SignIn::Token(token) => ("TOKEN", vec![Credential::bearer(token)]),
            SignIn::Password { user, password } => (
                "USERNAME_PASSWORD",
                vec![Credential::new("user", user), Credential::new("password", password)],
            ),
        };
        let path = format!("/auth?authMethod={method}");
        let AnyCase(session) = self.server.ask(&Method::POST, &path, &credentials, None)?;
        let fault = match session {
            Session { success: true, token: Some(token), .. } => {
                return Ok(lock(&self.session).insert(token).clone());
            }
            Session { message: Some(message), .. } if !message.trim().is_empty() => {
                ServerFault::sign_in(&message, &credentials)
            }
            _ => ServerFault::Unauthorized,
        };
        Err(self.server.error(&path, fault))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Leaves out the credentials.
impl fmt::Debug for SignIn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::None => "None",
            Self::Token(_) => "Token(..)",
            Self::Password { .. } => "Password { .. }",
        })
    }
}

/// Leaves out the session's token.
impl fmt::Debug for EriClient {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut client = formatter.debug_struct("EriClient");
        client.field("address", &self.server.address).finish_non_exhaustive()
    }
}
