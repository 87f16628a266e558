//! Chooses the proxy for an address. `ureq`'s own choice ignores the scheme, skips a malformed
//! variable in silence, and does not let `example.org` in `no_proxy` cover its subdomains.

use ureq::Proxy;
use ureq::http::Uri;

use super::{DownloadErrorKind, host, is_https};
use crate::Environment;

pub(super) fn choose(
    environment: &Environment,
    uri: &Uri,
) -> Result<Option<Proxy>, DownloadErrorKind> {
    let variable = |name: &str| {
        let spellings = [name.to_owned(), name.to_ascii_uppercase()];
        spellings
            .into_iter()
            .find_map(|name| environment.variable(&name).map(|value| (name, value)))
    };
    if variable("no_proxy").is_some_and(|(_, list)| is_exempt(host(uri), list)) {
        return Ok(None);
    }
    let specific = if is_https(uri) { "https_proxy" } else { "http_proxy" };
    let Some((name, address)) = variable(specific).or_else(|| variable("all_proxy")) else {
        return Ok(None);
    };
    // The address is not quoted, since it may hold a password.
    Proxy::new(address)
        .map(Some)
        .map_err(|_| DownloadErrorKind::Proxy(format!("`{name}` is not a valid address")))
}

fn is_exempt(host: &str, list: &str) -> bool {
    let host = format!(".{}", host.trim_end_matches('.').to_ascii_lowercase());
    list.split([',', ' ']).any(|item| {
        let domain = item.trim_matches(['*', '.', '[', ']']).to_ascii_lowercase();
        item == "*" || host.ends_with(&format!(".{domain}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let environment = variables
            .iter()
            .fold(Environment::empty(), |it, (name, value)| it.with_variable(name, value));
        choose(&environment, &url.parse().unwrap()).unwrap().map(|proxy| proxy.host().to_owned())
    }

    #[test]
    fn the_scheme_chooses_the_variable() {
        let variables = [("HTTPS_PROXY", "secure:1"), ("all_proxy", "any:1")];
        assert_eq!(check("https://a.test/", &variables).unwrap(), "secure");
        assert_eq!(check("http://a.test/", &variables).unwrap(), "any");
        assert_eq!(check("http://a.test/", &variables[..1]), None);
    }

    #[test]
    fn no_proxy_covers_whole_labels() {
        for list in ["*", "b.test", "x, .B.test", "*.b.test", "a.b.test"] {
            assert!(is_exempt("a.b.test", list), "{list}");
        }
        for list in ["", ",", "est", "a.b", "ab.test"] {
            assert!(!is_exempt("a.b.test", list), "{list}");
        }
    }
}
