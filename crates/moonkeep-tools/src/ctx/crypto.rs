//! `ctx.crypto`: hashes, HMAC and randomness.

use hmac::digest::core_api::BlockSizeUser;
use hmac::{Mac, SimpleHmac};
use moonkeep_contract::Id;
use moonkeep_runtime::ByteString;
use serde::Deserialize;
use sha2::Digest;

use super::encoding::Encoding;
use super::limits::size;
use super::{Error, Result};

const MAX_RANDOM_BYTES: usize = 1 << 20;

/// MD5 and SHA-1 are here for the checksums and signatures that existing services still ask for.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Algorithm {
    Sha256,
    Sha384,
    Sha512,
    Sha1,
    Md5,
}

impl Algorithm {
    /// The hash, or with a key the HMAC.
    fn digest(self, key: Option<&[u8]>, data: &[u8]) -> Vec<u8> {
        fn with<D: Digest + BlockSizeUser>(key: Option<&[u8]>, data: &[u8]) -> Vec<u8> {
            let Some(key) = key else { return D::digest(data).to_vec() };
            let mac = SimpleHmac::<D>::new_from_slice(key).expect("HMAC takes a key of any length");
            mac.chain_update(data).finalize().into_bytes().to_vec()
        }
        match self {
            Self::Sha256 => with::<sha2::Sha256>(key, data),
            Self::Sha384 => with::<sha2::Sha384>(key, data),
            Self::Sha512 => with::<sha2::Sha512>(key, data),
            Self::Sha1 => with::<sha1::Sha1>(key, data),
            Self::Md5 => with::<md5::Md5>(key, data),
        }
    }
}

pub(super) fn hash(
    algorithm: Algorithm,
    data: ByteString,
    output: Option<Encoding>,
) -> Result<String> {
    Ok(output.unwrap_or_default().encode(&algorithm.digest(None, &data.0)))
}

pub(super) fn hmac(
    algorithm: Algorithm,
    key: ByteString,
    data: ByteString,
    output: Option<Encoding>,
) -> Result<String> {
    Ok(output.unwrap_or_default().encode(&algorithm.digest(Some(&key.0), &data.0)))
}

pub(super) fn sha256(data: ByteString) -> Result<String> {
    hash(Algorithm::Sha256, data, None)
}

pub(super) fn random_bytes(count: usize) -> Result<ByteString> {
    if count > MAX_RANDOM_BYTES {
        return Err(Error::limit("random bytes", size(MAX_RANDOM_BYTES as u64), "ask for fewer"));
    }
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::new(format!("the system gives no random bytes: {cause}")))?;
    Ok(ByteString(bytes))
}

pub(super) fn uuid() -> Result<Id> {
    Ok(Id::random())
}
