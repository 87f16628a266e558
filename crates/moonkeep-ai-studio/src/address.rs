//! The forms of the addresses that a plugin names. Nothing here contacts one.

use std::net::IpAddr;

use url::{Position, Url};

/// Whether `text` is a host name or an IP address, with neither scheme nor port.
pub(crate) fn is_host(text: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|it| it.is_alphanumeric() || "-_".contains(it))
    };
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    bracketed.unwrap_or(text).parse::<IpAddr>().is_ok()
        || text.strip_suffix('.').unwrap_or(text).split('.').all(is_label)
}

/// Whether `text` is an absolute `http` or `https` URL.
pub(crate) fn is_web_url(text: &str) -> bool {
    // A browser would also take `https:example.org` or `https:///example.org`; AI Studio does not.
    let has_two_slashes = text.split_once("://").is_some_and(|(_, rest)| !rest.starts_with('/'));
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    has_two_slashes && url.is_some_and(|url| url.host_str().is_some_and(is_host))
}

/// The server that `address` leads to, with its port if that is unusual. A name beyond ASCII is in
/// Punycode, so that it cannot pass for another.
pub(crate) fn host_of(address: &str) -> String {
    let address = address.trim();
    let has_scheme =
        address.split_once("://").is_some_and(|(it, _)| it.chars().all(char::is_alphabetic));
    let url = Url::parse(&format!("{}{address}", if has_scheme { "" } else { "https://" }));
    // Clients disagree on where a backslash leaves the host, so such an address is shown whole.
    let url = url.ok().filter(|url| url.has_host() && !address.contains('\\'));
    url.as_ref().map_or(address, |url| &url[Position::BeforeHost..Position::AfterPort]).to_owned()
}

/// Whether `text` is a `mailto` URL that has a recipient.
pub(crate) fn is_mail_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| url.scheme() == "mailto" && !url.path().trim().is_empty())
}
