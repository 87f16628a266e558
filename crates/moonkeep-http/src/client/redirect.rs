//! Where a redirect leads.

use ureq::http::Uri;

use super::is_https;

/// How many redirects one request follows.
pub const MOST: usize = 10;

/// Whether an answer with this status sends the client to its `Location`.
pub fn is_redirect(status: u16) -> bool {
    matches!(status, 301..=303 | 307 | 308)
}

/// The address that `location` names when seen from `from`.
pub fn resolve(from: &Uri, location: &str) -> String {
    let (scheme, path) = (from.scheme_str().unwrap_or_default(), from.path());
    let authority = from.authority().map_or("", |it| it.as_str());
    let has_scheme = location.split(['/', '?', '#']).next().is_some_and(|it| it.contains(':'));
    match location.as_bytes() {
        _ if has_scheme => location.to_owned(),
        [b'/', b'/', ..] => format!("{scheme}:{location}"),
        [b'/', ..] => format!("{scheme}://{authority}{location}"),
        [b'?', ..] => format!("{scheme}://{authority}{path}{location}"),
        _ => {
            let (folder, _) = path.rsplit_once('/').unwrap_or_default();
            format!("{scheme}://{authority}{folder}/{location}")
        }
    }
}

/// Where `location` leads, if it may be followed.
pub(super) fn target(from: &Uri, location: &str) -> Option<Uri> {
    let target: Uri = resolve(from, location).parse().ok()?;
    (is_https(&target) || target.scheme() == from.scheme()).then_some(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_resolve_and_never_drop_tls() {
        let from = "https://a.test:8/x/y.zip".parse().unwrap();
        let check = |location| target(&from, location).map(|uri| uri.to_string());
        assert_eq!(check("https://b.test/z?s=a:b").unwrap(), "https://b.test/z?s=a:b");
        assert_eq!(check("//b.test/z").unwrap(), "https://b.test/z");
        assert_eq!(check("/z").unwrap(), "https://a.test:8/z");
        assert_eq!(check("z?a:b").unwrap(), "https://a.test:8/x/z?a:b");
        assert_eq!(check("?v=2").unwrap(), "https://a.test:8/x/y.zip?v=2");
        assert_eq!(check("http://a.test/z"), None);
        assert_eq!(check("ftp://a.test/z"), None);
    }
}
