//! The machine's side: which keys it trusts, and whether a download is signed with one of them.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use minisign::{PublicKey, SignatureBox};
use moonkeep_value::{Code, Finding, decode_text};

use super::{key_id, read_key_line};
use crate::absence::is_absent;
use crate::deployed::Signed;
use crate::package::printable;
use crate::{Assignment, disk, layout, system};

const FOLDER: &str = "trusted_keys";

/// The public keys of a machine. There is at least one.
#[derive(Debug)]
pub struct TrustedKeys {
    folder: PathBuf,
    keys: Vec<PublicKey>,
}

/// A signature that names the right archive and a trusted key, but is not yet verified.
pub struct Signature<'a> {
    /// What it says.
    pub claim: Signed,
    key: &'a PublicKey,
    signature: SignatureBox,
}

impl TrustedKeys {
    /// The keys in `trusted_keys` beside the system folder, or else in the first policy folder that
    /// has any. `None` if the machine has no key, and so demands no signatures.
    ///
    /// # Errors
    /// A key cannot be read, or others than administrators can change those of the system.
    pub fn read(
        system_folder: Option<&Path>,
        policy_folders: &[PathBuf],
    ) -> Result<Option<Self>, Box<Finding>> {
        let beside_system = system_folder.map(|it| (it.with_file_name(FOLDER), true));
        let of_policy = policy_folders.iter().map(|it| (it.join(FOLDER), false));
        for (folder, is_system) in beside_system.into_iter().chain(of_policy) {
            let files = key_files(&folder)?;
            if is_system
                && let Some(refusal) =
                    files.iter().chain([&folder]).find_map(|it| system::check_path(it))
            {
                return Err(refusal.into());
            }
            let keys: Vec<_> = files.iter().map(|it| read_key(it)).collect::<Result<_, _>>()?;
            if !keys.is_empty() {
                return Ok(Some(Self { folder, keys }));
            }
        }
        Ok(None)
    }

    /// Whether the key with this ID is among them.
    pub fn has(&self, id: &str) -> bool {
        self.keys.iter().any(|key| key_id(key.keynum()) == id)
    }

    /// Reads what a server has as the signature for `assignment`.
    ///
    /// # Errors
    /// It is missing, malformed, for another archive, made with another key, or older than the
    /// `installed` one.
    pub fn accept(
        &self,
        assignment: &Assignment,
        signature: Option<&[u8]>,
        installed: Option<&Signed>,
    ) -> Result<Signature<'_>, Box<Finding>> {
        let name = format!("{}.zip", assignment.id());
        let sign_again = format!("sign `{name}` again, and upload the signature with it");
        let Some(signature) = signature else {
            let cause = format!("the server has no `{name}{}`", disk::SIGNATURE_SUFFIX);
            let refusal =
                refusal(assignment, &cause, "sign it, and upload the signature beside it");
            let note = format!("the keys in {} demand a signature", self.folder.display());
            return Err(refusal.with_note(note).into());
        };
        let signature = (decode_text(signature).ok())
            .and_then(|text| SignatureBox::from_string(&text).ok())
            .ok_or_else(|| {
                refusal(assignment, "its signature is not one of minisign", &sign_again)
            })?;

        let id = key_id(signature.keynum());
        let Some(key) = self.keys.iter().find(|key| key.keynum() == signature.keynum()) else {
            let cause =
                format!("it is signed with the key {id}, which this machine does not trust");
            let help =
                format!("sign it with a key whose `.pub` file is in {}", self.folder.display());
            return Err(refusal(assignment, &cause, &help));
        };
        let comment = signature.trusted_comment().unwrap_or_default();
        let field = |key| comment.split_whitespace().find_map(|it| it.strip_prefix(key));
        let (Some(file), Some(Ok(timestamp))) =
            (field("file:"), field("timestamp:").map(str::parse))
        else {
            let cause = "its signature's trusted comment lacks `file:` or `timestamp:`";
            return Err(refusal(assignment, cause, "sign it without a comment of your own"));
        };
        if file != name {
            let cause = format!("its signature is for `{}`", printable(file));
            return Err(refusal(assignment, &cause, &sign_again));
        }
        if let Some(installed) =
            installed.filter(|it| self.has(&it.key) && timestamp < it.timestamp)
        {
            let cause = format!(
                "its signature is older than that of the installed version, by {} s",
                installed.timestamp - timestamp
            );
            return Err(refusal(assignment, &cause, "to roll back, sign the old archive again"));
        }
        Ok(Signature { claim: Signed { key: id, timestamp }, key, signature })
    }
}

impl Signature<'_> {
    /// Checks that the key has signed exactly this archive and this comment.
    ///
    /// # Errors
    /// It has not.
    pub fn verify(&self, assignment: &Assignment, archive: &[u8]) -> Result<(), Box<Finding>> {
        let (quiet, prints_data, allows_legacy) = (true, false, true);
        let data = Cursor::new(archive);
        minisign::verify(self.key, &self.signature, data, quiet, prints_data, allows_legacy)
            .map_err(|_| {
                let help = "if you have changed it, sign it again; if not, find out who has";
                refusal(assignment, "it does not match its signature", help)
            })
    }
}

fn refusal(assignment: &Assignment, cause: &str, help: &str) -> Box<Finding> {
    let finding =
        Finding::error(Code::new("bad-signature"), format!("the archive is refused: {cause}"));
    disk::at(assignment.url().as_ref(), finding.with_help(help)).into()
}

/// A folder whose only files are misnamed is an error, or it would quietly demand nothing.
fn key_files(folder: &Path) -> Result<Vec<PathBuf>, Box<Finding>> {
    let listing = folder.read_dir().and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = match listing {
        Err(error) if is_absent(folder, &error) => return Ok(Vec::new()),
        listing => listing.map_err(|error| unreadable(folder, error, MAY_READ))?,
    };
    files.retain(|it| {
        let name = it.file_name().unwrap_or_default().to_string_lossy();
        !layout::is_litter(&name) && !name.starts_with('.')
    });
    files.sort();
    let (keys, others): (Vec<_>, Vec<_>) = (files.into_iter())
        .partition(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("pub")));
    match others.first().filter(|_| keys.is_empty()) {
        Some(other) => {
            Err(unreadable(other, "its name does not end in `.pub`", "rename or delete it"))
        }
        None => Ok(keys),
    }
}

const MAY_READ: &str = "check that this user may read it";

fn read_key(path: &Path) -> Result<PublicKey, Box<Finding>> {
    let line = read_key_line(path).map_err(|error| unreadable(path, error, MAY_READ))?;
    PublicKey::from_base64(&line).map_err(|_| match disk::is_secret_key(&line) {
        true => {
            unreadable(path, "it is a secret key", "make a new key, and hand out its `.pub` file")
        }
        false => {
            unreadable(path, "it is not a public key of minisign", "copy the whole file again")
        }
    })
}

fn unreadable(path: &Path, cause: impl std::fmt::Display, help: &str) -> Box<Finding> {
    let message = format!("cannot read the trusted key, so nothing is installed: {cause}");
    disk::at(path, Finding::error(Code::new("unreadable-key"), message).with_help(help)).into()
}
