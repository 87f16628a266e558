//! The roots that one connection trusts.

use std::path::Path;
use std::sync::Arc;

use moonkeep_value::decode_text;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::NetworkError;

/// The system's roots and `extra_roots`.
pub(super) fn config(extra_roots: &[CertificateDer<'_>]) -> TlsConfig {
    // A system store that fails in part still serves the hosts that its other roots cover.
    let system = rustls_native_certs::load_native_certs().certs;
    let roots = system.iter().chain(extra_roots).map(|root| Certificate::from_der(root).to_owned());
    TlsConfig::builder()
        .root_certs(RootCerts::Specific(Arc::new(roots.collect())))
        .unversioned_rustls_crypto_provider(provider())
        .build()
}

/// The provider that the app installed for its process, or else ring.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
fn provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default().cloned().unwrap_or_else(|| Arc::new(ring::default_provider()))
}

pub(super) fn read_bundle(path: &Path) -> Result<Vec<CertificateDer<'static>>, NetworkError> {
    let unusable = |cause: &str| NetworkError::Bundle(path.into(), cause.to_owned());
    let bytes = std::fs::read(path).map_err(|cause| unusable(&cause.to_string()))?;
    let text = decode_text(&bytes).map_err(|_| unusable("it is not text"))?;
    let roots: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    // The parser's errors quote lines, and a bundle may hold a private key by mistake.
    let roots = roots.ok().filter(|roots| !roots.is_empty());
    roots.ok_or_else(|| unusable("it holds no complete certificate"))
}
