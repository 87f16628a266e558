//! The roots that one connection trusts.

use std::path::Path;
use std::sync::Arc;

use moonkeep_value::decode_text;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{CertificateError, ClientConfig, RootCertStore};

use crate::NetworkError;
use crate::error::{AUTHORITY_AS_SERVER, EXPIRED, NOT_TLS, OTHER_NAME, VERSION_1};

/// Trusts the system's roots and `extra_roots`. With `None`, it reads no roots and trusts nobody.
pub(super) fn config(
    extra_roots: Option<&[CertificateDer<'_>]>,
) -> Result<ClientConfig, NetworkError> {
    let mut roots = RootCertStore::empty();
    if let Some(extra_roots) = extra_roots {
        // A system store that fails in part still serves the hosts that its other roots cover.
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots.add_parsable_certificates(extra_roots.iter().cloned());
    }
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| explain(&error))?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// Puts into words the faults that certificates from common tools have.
pub(super) fn explain(error: &rustls::Error) -> NetworkError {
    use CertificateError::*;

    if *error == rustls::InvalidMessage::InvalidContentType.into() {
        return NetworkError::Tls(NOT_TLS.to_owned());
    }
    let rustls::Error::InvalidCertificate(fault) = error else {
        return NetworkError::Tls(error.to_string());
    };
    let cause = match fault {
        NotValidForName | NotValidForNameContext { .. } => OTHER_NAME,
        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => EXPIRED,
        UnknownIssuer => "no trusted root has issued the server's certificate",
        // `rustls` does not export the type of these.
        Other(other) if format!("{other:?}").contains("CaUsedAsEndEntity") => AUTHORITY_AS_SERVER,
        Other(other) if format!("{other:?}").contains("UnsupportedCertVersion") => VERSION_1,
        _ => return NetworkError::Tls(error.to_string()),
    };
    NetworkError::Tls(cause.to_owned())
}

/// The provider that the app installed for its process, or else ring.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
fn provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default().cloned().unwrap_or_else(|| Arc::new(ring::default_provider()))
}

/// Reads any number of PEM certificates, or one in DER, as Windows exports it by default.
pub(super) fn read_bundle(path: &Path) -> Result<Vec<CertificateDer<'static>>, NetworkError> {
    let unusable = |cause: &str| NetworkError::Bundle(path.into(), cause.to_owned());
    let bytes = std::fs::read(path).map_err(|cause| unusable(&cause.to_string()))?;
    let whole = CertificateDer::from(bytes.as_slice());
    if RootCertStore::empty().add(whole.clone()).is_ok() {
        return Ok(vec![whole.into_owned()]);
    }
    // The comments between certificates may be in any encoding.
    let text = decode_text(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes));
    let roots: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    // The parser's errors quote lines, and a bundle may hold a private key by mistake.
    roots.ok().filter(|roots| !roots.is_empty()).ok_or_else(|| {
        unusable(if text.contains("BEGIN TRUSTED CERTIFICATE") {
            "it has OpenSSL's trust settings, which `openssl x509 -in FILE` takes off"
        } else if text.contains("BEGIN PKCS7") || bytes.starts_with(&[0x30, 0x82]) {
            "it is a container such as .p7b or .pfx, which `openssl pkcs7 -print_certs` or \
             `openssl pkcs12 -nokeys` unpacks"
        } else {
            "it holds no complete certificate"
        })
    })
}
