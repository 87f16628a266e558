//! Lets only the user's own browser into a web server on the loopback address.
//!
//! Any web page and any local program can send requests to such a server. A [`Guard`] keeps them
//! out: a browser gets in through a link that works once, and from then on by a cookie. The guard
//! knows no framework. Ask it first about every request, static files included.
//!
//! **Invariant:** nothing but a fresh link is answered without the cookie.
//!
//! ```
//! use moonkeep_access::Guard;
//!
//! let guard = Guard::new(8080)?; // The port on which the server listens, at 127.0.0.1.
//! let (host, page) = (("Host", "127.0.0.1:8080"), format!("{}/settings", guard.prefix()));
//! assert_eq!(guard.check("GET", &page, [host]).unwrap_err().status, 403);
//!
//! let link = guard.new_link()?; // Give this to the user.
//! let welcome = guard.check("GET", &link["http://127.0.0.1:8080".len()..], [host]).unwrap_err();
//! let (_, cookie) = welcome.headers.iter().find(|(name, _)| *name == "set-cookie").unwrap();
//! assert!(guard.check("GET", &page, [host, ("Cookie", cookie.as_str())]).is_ok());
//! # Ok::<(), std::io::Error>(())
//! ```

#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, io};

use subtle::ConstantTimeEq as _;

const HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
const COOKIE: &str = "moonkeep_session";
const LINK_PATH: &str = "/enter";
const LINK_LIFETIME: Duration = Duration::from_secs(120);

/// The least time between two warnings about refusals.
const WARNING_PAUSE: Duration = Duration::from_secs(60);

/// Decides which requests reach one server. It can be shared between threads.
pub struct Guard {
    port: u16,
    prefix: String,
    session: String,
    remedy: String,
    /// The token of each link that has not been used, and when it expires.
    links: Mutex<Vec<(String, Instant)>>,
    refusals: Mutex<Refusals>,
}

#[derive(Default)]
struct Refusals {
    since_warning: u64,
    last_warning: Option<Instant>,
}

/// What to send in place of the server's own answer: a refusal, or the redirect for a link.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// The HTTP status.
    pub status: u16,
    /// The headers, with names in lower case.
    pub headers: Vec<(&'static str, String)>,
    /// The body.
    pub body: String,
}

impl Guard {
    /// Add these to every answer. They keep other pages from framing or reading it, and the
    /// [prefix](Self::prefix) from reaching other sites.
    pub const HEADERS: &[(&str, &str)] = &[
        ("x-frame-options", "DENY"),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cross-origin-opener-policy", "same-origin"),
        // With `no-referrer`, a browser would send `null` as the origin of a form.
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];

    /// A guard with fresh secrets, for a server that listens on this port of 127.0.0.1.
    ///
    /// # Errors
    /// The system gives no random numbers.
    pub fn new(port: u16) -> io::Result<Self> {
        Ok(Self {
            port,
            prefix: format!("/{}", &token()?[..32]),
            session: token()?,
            remedy: "Ask the app for a new one.".to_owned(),
            links: Mutex::default(),
            refusals: Mutex::default(),
        })
    }

    /// Words how a user gets a new link, as one sentence at the end of each refusal.
    #[must_use]
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// The random path below which all of the server's routes must lie, such as `/3f9a…`. A browser
    /// sends a cookie to every port of a host, and this keeps it from the other servers there.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// An address that lets one browser in, within two minutes, and leads it to the prefix. Other
    /// users can see a program's arguments, so do not start a browser with it.
    ///
    /// # Errors
    /// The system gives no random numbers.
    pub fn new_link(&self) -> io::Result<String> {
        let (token, now, mut links) = (token()?, Instant::now(), lock(&self.links));
        links.retain(|(_, expiry)| now < *expiry);
        links.push((token.clone(), now + LINK_LIFETIME));
        Ok(format!("http://127.0.0.1:{}{LINK_PATH}?token={token}", self.port))
    }

    /// Judges a request by its method, its path with the query, and all of its headers. Only a GET or
    /// a HEAD passes without an `Origin`, so neither may change anything.
    ///
    /// # Errors
    /// The request must not reach the server, and gets this answer.
    pub fn check(
        &self,
        method: &str,
        target: &str,
        headers: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Result<(), Answer> {
        let headers = Vec::from_iter(headers);
        let all = |name: &str| {
            let named = headers.iter().filter(|(it, _)| it.as_ref().eq_ignore_ascii_case(name));
            Vec::from_iter(named.map(|(_, it)| String::from_utf8_lossy(it.as_ref()).into_owned()))
        };
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        if !matches!(&all("host")[..], [host] if is_loopback(host)) {
            return Err(Answer { status: 400, headers: Vec::new(), body: String::new() });
        }
        let is_origin_fine = match &all("origin")[..] {
            [origin] if !origin.is_empty() => self.is_own_origin(origin),
            [] | [_] => matches!(method, "GET" | "HEAD"),
            _ => false,
        };
        if !is_origin_fine {
            return Err(self.refuse(method, path, "origin"));
        }
        if method == "GET" && path == LINK_PATH {
            return Err(self.welcome(query).unwrap_or_else(|| self.refuse(method, path, "link")));
        }
        let lines = all("cookie");
        let mut cookies =
            lines.iter().flat_map(|it| it.split(';')).filter_map(|it| it.trim().split_once('='));
        if !cookies.any(|(name, value)| name == COOKIE && is_same(value, &self.session)) {
            return Err(self.refuse(method, path, "cookie"));
        }
        Ok(())
    }

    fn is_own_origin(&self, origin: &str) -> bool {
        // A browser leaves the default port out.
        let port = if self.port == 80 { String::new() } else { format!(":{}", self.port) };
        HOSTS.iter().any(|host| origin.eq_ignore_ascii_case(&format!("http://{host}{port}")))
    }

    /// Uses up the link with this query.
    fn welcome(&self, query: &str) -> Option<Answer> {
        let (given, mut links) = (query.strip_prefix("token=")?, lock(&self.links));
        let found = links.iter().position(|(token, _)| is_same(given, token))?;
        let (_, expiry) = links.remove(found);
        let Self { prefix, session, .. } = self;
        // `Strict` would withhold the cookie when the link is opened from a file or another page.
        let cookie = format!("{COOKIE}={session}; Path={prefix}; HttpOnly; SameSite=Lax");
        let headers = vec![("location", format!("{prefix}/")), ("set-cookie", cookie)];
        (Instant::now() < expiry).then_some(Answer { status: 302, headers, body: String::new() })
    }

    /// Every refusal looks the same. Only the log names the check that has failed.
    fn refuse(&self, method: &str, path: &str, reason: &str) -> Answer {
        let mut refusals = lock(&self.refusals);
        refusals.since_warning += 1;
        if refusals.last_warning.is_none_or(|it| it.elapsed() >= WARNING_PAUSE) {
            let (count, path) = (refusals.since_warning, path.replace(&self.prefix, "/…"));
            log::warn!(
                "refused {count} request(s); the latest, {method} {path:?}, for its {reason}"
            );
            *refusals = Refusals { since_warning: 0, last_warning: Some(Instant::now()) };
        }
        Answer {
            status: 403,
            headers: vec![("content-type", "text/plain; charset=utf-8".to_owned())],
            body: format!(
                "This window has no access. A link works once, and for two minutes. {}\n",
                self.remedy
            ),
        }
    }
}

/// Another name may point at this machine too, but only because someone else controls it.
fn is_loopback(host: &str) -> bool {
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    HOSTS.iter().any(|it| it.eq_ignore_ascii_case(with_port.map_or(host, |(name, _)| name)))
}

fn is_same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

/// 32 random bytes, in hexadecimal digits.
fn token() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Leaves out the secrets.
impl fmt::Debug for Guard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Guard").field("port", &self.port).finish_non_exhaustive()
    }
}

/// Leaves out the headers, which may hold the cookie.
impl fmt::Debug for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Answer").field("status", &self.status).finish_non_exhaustive()
    }
}
