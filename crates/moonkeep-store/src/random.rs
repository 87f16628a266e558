//! Randomness from the operating system.

use crate::{Error, ErrorKind};

pub(crate) fn bytes<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|cause| {
        let message = format!("the system gives no random numbers: {cause}");
        Error::new(ErrorKind::Other, message, "allow this program to use the system's generator")
    })?;
    Ok(bytes)
}

/// A name that nothing else has.
pub(crate) fn id() -> Result<String, Error> {
    Ok(format!("{:016x}", u64::from_le_bytes(bytes()?)))
}
