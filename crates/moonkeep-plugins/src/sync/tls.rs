//! The roots that one connection trusts.

use std::path::Path;
use std::sync::Arc;

use moonkeep_value::decode_text;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::DownloadErrorKind;

/// The system's roots and those in `bundle`. Both are read each time, so a running app sees updates.
pub(super) fn config(bundle: Option<&Path>) -> Result<TlsConfig, DownloadErrorKind> {
    // A system store that fails in part still serves the hosts that its other roots cover.
    let mut roots = rustls_native_certs::load_native_certs().certs;
    if let Some(path) = bundle {
        roots.extend(
            read_bundle(path)
                .map_err(|cause| DownloadErrorKind::Bundle(path.into(), cause.to_string()))?,
        );
    }
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
    Ok(TlsConfig::builder()
        .root_certs(RootCerts::Specific(Arc::new(roots.collect())))
        .unversioned_rustls_crypto_provider(provider())
        .build())
}

/// The provider that the app installed for its process, or else ring.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
fn provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default().cloned().unwrap_or_else(|| Arc::new(ring::default_provider()))
}

fn read_bundle(path: &Path) -> Result<Vec<CertificateDer<'static>>, Box<dyn std::error::Error>> {
    let bytes = std::fs::read(path)?;
    let text = decode_text(&bytes).map_err(|_| "it is not text")?;
    let roots: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    // The parser's errors quote lines, and a bundle may hold a private key by mistake.
    Ok(roots.ok().filter(|roots| !roots.is_empty()).ok_or("it holds no complete certificate")?)
}
