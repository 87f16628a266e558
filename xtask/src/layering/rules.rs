//! The layers, and what each must not do.

/// A crate may depend only on those before it.
pub(super) const LAYERS: &[(&str, &[Never])] = &[
    ("moonkeep-value", &[KNOWS_LUA]),
    ("moonkeep-http", &[KNOWS_LUA]),
    ("moonkeep-runtime", &[]),
    ("moonkeep-snippet", &[Never::uses("runs Lua", &["mlua-sys"])]),
    ("moonkeep-contract", &[DOES_IO]),
    ("moonkeep-settings", &[DOES_IO]),
    ("moonkeep-objects", &[DOES_IO]),
    ("moonkeep-store", &[KNOWS_SETTINGS]),
    ("moonkeep-plugins", &[KNOWS_SETTINGS]),
    (LAST_DEFAULT_LAYER, &[PRINTS]),
    ("moonkeep-access", &[DOES_IO]),
    ("moonkeep-guard", &[DOES_IO]),
    ("moonkeep-knowledge", &[KNOWS_LUA]),
    ("moonkeep-search", &[Never::uses("knows tools", &["moonkeep-tools"])]),
    ("moonkeep-tools", &[Never::uses("knows a protocol", &["rmcp"])]),
    (
        "moonkeep-ai-studio",
        &[Never::uses("knows tools or search", &["moonkeep-tools", "moonkeep-knowledge"])],
    ),
    (FACADE, &[HOLDS_LOGIC]),
    ("moonkeep-cli", &[]),
];

/// The top-level modules of `moonkeep-host`. Each may name only those before it.
pub(super) const HOST_MODULES: &[&str] =
    &["codes", "error", "catalog", "pass", "host", "check", "sharing", "distribution", "schemas"];

pub(super) const FACADE: &str = "moonkeep";

/// The facade's default features give the layers down to this one.
pub(super) const LAST_DEFAULT_LAYER: &str = "moonkeep-host";

/// What the facade's default features must not bring, by the crates that would give it away.
pub(super) const OPT_IN: &[(&str, &[&str])] = &[
    ("HTTP", &["http", "hyper", "reqwest", "ureq"]),
    ("SQLite", &["libsqlite3-sys", "rusqlite"]),
    ("a keyring", &["keyring", "keyring-core", "secret-service"]),
    ("an async runtime", &["async-executor", "async-std", "smol", "tokio"]),
    ("a file watcher", &["notify"]),
];

/// Something that a crate never does, and the signs that it would.
pub(super) struct Never {
    /// Completes "the crate never …".
    pub(super) what: &'static str,
    /// Crates that it reaches neither directly nor through another crate, tests aside.
    pub(super) crates: &'static [&'static str],
    /// Words that no line of its code starts an identifier with, tests and comments aside.
    pub(super) words: &'static [&'static str],
}

impl Never {
    const fn uses(what: &'static str, crates: &'static [&'static str]) -> Self {
        Self { what, crates, words: &[] }
    }
}

const KNOWS_LUA: Never = Never::uses("runs or parses Lua", &["mlua-sys", "full_moon"]);

const KNOWS_SETTINGS: Never =
    Never::uses("knows settings or objects", &["moonkeep-settings", "moonkeep-objects"]);

const DOES_IO: Never = Never {
    what: "does I/O",
    crates: &[
        "cap-std",
        "keyring",
        "moonkeep-store",
        "notify",
        "reqwest",
        "rusqlite",
        "tempfile",
        "ureq",
        "walkdir",
    ],
    words: &[
        "fs::",
        "File::",
        "env::",
        "process::",
        "TcpStream",
        "UdpSocket",
        "stdin(",
        "stdout(",
        "stderr(",
        "print!",
        "println!",
        "eprint!",
        "eprintln!",
    ],
};

const PRINTS: Never = Never {
    what: "prints",
    crates: &[],
    words: &["stdout(", "stderr(", "print!", "println!", "eprint!", "eprintln!"],
};

const HOLDS_LOGIC: Never = Never {
    what: "holds logic",
    crates: &[],
    words: &["fn ", "impl ", "impl<", "struct ", "enum ", "trait ", "macro_rules!"],
};
