//! What a confined program may touch.

use std::path::{Path, PathBuf};

use crate::Permission;
use crate::ctx::Running;
use crate::ctx::fs::{granted_folders, real_path};

/// What programs need to start, to find their libraries and to know the machine. The rest of
/// `/etc` and `/proc` holds keys and the command lines of other processes.
const SYSTEM: &str = "\
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store /etc/alternatives \
    /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/localtime /etc/timezone \
    /etc/passwd /etc/group /etc/nsswitch.conf /etc/os-release /etc/locale.alias /etc/mime.types \
    /etc/fonts /var/cache/fontconfig /etc/ssl/openssl.cnf /etc/pki/tls/openssl.cnf \
    /etc/crypto-policies /dev/zero /dev/random /dev/urandom \
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu";

/// What it takes to look up a host and to check its certificate.
const NETWORK: &str = "\
    /etc/hosts /etc/host.conf /etc/resolv.conf /etc/gai.conf /etc/services /etc/protocols \
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ca-certificates /etc/pki/ca-trust /etc/pki/tls/certs \
    /etc/pki/tls/cert.pem";

#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux confines programs"))]
pub(super) struct Reach {
    /// Files and whole folders, which need not exist.
    pub(super) readable: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    pub(super) has_network: bool,
    pub(super) largest_file: u64,
}

impl Reach {
    pub(super) fn new(
        call: &Running,
        writable: Vec<PathBuf>,
        interpreter: &[PathBuf],
        largest_file: u64,
    ) -> Self {
        let (context, has_network) = (&call.context, call.has(&Permission::ShellNetwork));
        let home = real_path(context.home.root());
        let network = if has_network { NETWORK } else { "" };
        let system = SYSTEM.split_whitespace().chain(network.split_whitespace()).map(Path::new);
        let granted = granted_folders(call);
        let own = interpreter.iter().chain([&context.plugin_folder]).map(PathBuf::as_path);

        let mut readable = Vec::new();
        for path in system.chain(own).chain(granted.iter().map(PathBuf::as_path)).map(real_path) {
            add_without(&mut readable, path, &home);
        }
        Self { readable, writable, has_network, largest_file }
    }
}

/// Landlock cannot take a part out of a rule, so a folder around the home is replaced by what lies
/// beside the way there. Links are left out, as a rule would be for their target.
fn add_without(readable: &mut Vec<PathBuf>, path: PathBuf, home: &Path) {
    if !home.starts_with(&path) {
        readable.push(path);
    } else if path != home {
        for entry in path.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                add_without(readable, entry.path(), home);
            }
        }
    }
}
