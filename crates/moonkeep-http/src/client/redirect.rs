//! Where a redirect leads.

use http::Uri;
use url::{Position, Url};

use super::is_https;

/// How many redirects one request follows.
pub const MOST: usize = 10;

/// Whether an answer with this status sends the client to its `Location`.
pub fn is_redirect(status: u16) -> bool {
    matches!(status, 301..=303 | 307 | 308)
}

/// The address that `location` names when seen from `from`, if it names one.
pub fn resolve(from: &Uri, location: &str) -> Option<Url> {
    Url::parse(&from.to_string()).ok()?.join(location).ok()
}

/// `url` as a request carries it, which is without its fragment.
pub fn to_uri(url: &Url) -> Option<Uri> {
    url[..Position::AfterQuery].parse().ok()
}

/// Where `location` leads, if it may be followed.
pub(super) fn target(from: &Uri, location: &str) -> Option<Uri> {
    let target = to_uri(&resolve(from, location)?)?;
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
        assert_eq!(check("../a b/./z#top").unwrap(), "https://a.test:8/a%20b/z");
        assert_eq!(check("//bücher.test/").unwrap(), "https://xn--bcher-kva.test/");
        assert_eq!(check("http://a.test/z"), None);
        assert_eq!(check("ftp://a.test/z"), None);
    }
}
