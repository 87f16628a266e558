//! The forms of the addresses that a plugin names. Nothing here contacts one.

use std::net::IpAddr;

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
    let Some(rest) = after(text, "https://").or_else(|| after(text, "http://")) else {
        return false;
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let server = authority.rsplit('@').next().unwrap_or(authority);
    let with_port = server.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    is_host(with_port.map_or(server, |(host, _)| host))
}

/// The server that `address` leads to, without a scheme, a path, or a user name that looks like one.
pub(crate) fn host_of(address: &str) -> &str {
    let address = address.trim();
    let is_scheme = |(scheme, _): &(&str, &str)| scheme.chars().all(|it| it.is_ascii_alphabetic());
    let rest = address.split_once("://").filter(is_scheme).map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    // Clients disagree on where a backslash leaves the host, so such an address is shown whole.
    let server = authority.rsplit('@').next().filter(|it| !it.is_empty());
    server.filter(|_| !authority.contains('\\')).unwrap_or(address)
}

/// Whether `text` is a `mailto` URL that has a recipient.
pub(crate) fn is_mail_url(text: &str) -> bool {
    let recipient = after(text, "mailto:").and_then(|rest| rest.split('?').next());
    recipient.is_some_and(|recipient| !recipient.trim().is_empty())
}

fn after<'a>(text: &'a str, scheme: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(scheme.len())?;
    start.eq_ignore_ascii_case(scheme).then_some(rest)
}
