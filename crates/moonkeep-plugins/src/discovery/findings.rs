//! What a search has to say.

use std::io;
use std::path::Path;

use moonkeep_value::{Code, Finding, Location};

use crate::{Authority, ENTRY_FILE};

fn place(path: &Path) -> Location {
    Location::file(path.display().to_string())
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Finding {
    let (cause, help) = if error.kind() == io::ErrorKind::NotFound {
        (
            "a link on its path leads nowhere".to_owned(),
            "restore the link's target, or delete the link",
        )
    } else {
        (error.to_string(), "check that it is a folder which this user may read")
    };
    Finding::error(
        Code::new("unreadable-folder"),
        format!("cannot search for plugins here: {cause}"),
    )
    .with_help(help)
    .with_note("plugins that were found here before stay in force")
    .located(place(path))
}

pub(super) fn near_miss(path: &Path, is_file: bool) -> Finding {
    let (message, help) = if is_file {
        ("this file's name does not make its folder a plugin", "rename it to")
    } else {
        ("this is not a file, so its folder is not a plugin", "replace it with a file named")
    };
    Finding::warning(Code::new("misnamed-plugin-file"), message)
        .with_help(format!("{help} `{ENTRY_FILE}`"))
        .located(place(path))
}

pub(super) fn borrowed_authority(link: &Path, target: Authority, wanted: Authority) -> Finding {
    let message =
        format!("this link is ignored: it cannot make what is {target} count as {wanted}");
    Finding::warning(Code::new("link-without-authority"), message)
        .with_help("move or copy the plugin here instead")
        .located(place(link))
}

pub(super) fn missing(path: &Path) -> Finding {
    Finding::warning(Code::new("missing-folder"), "this folder of plugins does not exist")
        .with_help("create it, or correct its path in the app")
        .located(place(path))
}
