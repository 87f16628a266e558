//! Holds the modules of the host crate to their order.

use super::rules::HOST_MODULES;

/// Each place in `file` that names a later module. A path must name its module, because one through
/// a re-export at the crate's root would hide where it leads.
pub(super) fn faults(file: &str, source: &str) -> Vec<String> {
    let Some(inside) = file.strip_prefix("crates/moonkeep-host/src/") else { return Vec::new() };
    let position = |path: &str| {
        let name = path.split(|it: char| !it.is_alphanumeric() && it != '_').next();
        HOST_MODULES.iter().position(|module| Some(*module) == name)
    };
    let own = match position(inside) {
        Some(own) => own,
        None if inside == "lib.rs" => return Vec::new(),
        None => return vec![format!("{file} is in none of the host's modules")],
    };
    let mut faults = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        let code = line.split("//").next().unwrap_or_default();
        if code.split("crate::").skip(1).any(|path| position(path).is_none_or(|it| it > own)) {
            let module = HOST_MODULES[own];
            faults
                .push(format!("{file}:{number}: a path must name `{module}` or an earlier module"));
        }
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_module_and_a_root_import_are_faults() {
        let source = "use crate::catalog::Catalog;\nuse crate::host::Host;\nuse crate::{Host};\n/// [crate::Host]";
        insta::assert_snapshot!(faults("crates/moonkeep-host/src/pass/mod.rs", source).join("\n"), @r"
        crates/moonkeep-host/src/pass/mod.rs:2: a path must name `pass` or an earlier module
        crates/moonkeep-host/src/pass/mod.rs:3: a path must name `pass` or an earlier module
        ");
        assert_eq!(faults("crates/moonkeep-host/src/misc.rs", "").len(), 1);
    }
}
