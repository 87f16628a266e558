//! Builds for Windows on Linux, and runs the tests under Wine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result, ensure};

use crate::cargo::{self, Run, program};
use crate::workspace::Workspace;

pub(crate) const TARGET: &str = "x86_64-pc-windows-gnu";
const COMPILER: &str = "x86_64-w64-mingw32-gcc";
const PACKAGES: &str = "on Debian, install gcc-mingw-w64-x86-64, wine and wine64";

/// Rust takes its random numbers from a library that Wine 8 lacks.
const RANDOM_LIBRARY: &str = r#"
unsigned char SystemFunction036(void *buffer, unsigned long size);
__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long size) {
    return SystemFunction036(buffer, size);
}"#;

pub(crate) fn test(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    let folder = workspace.target_directory.join("windows");
    let mut test = cargo::test("--workspace --exclude xtask --exclude moonkeep-bench --features");
    test.arg(workspace.self_contained_features().join(","));
    cross_compile(workspace, &mut test)?;

    let prefix = folder.join("wine");
    let wine = [("WINEPREFIX", prefix.as_os_str()), ("WINEDEBUG", "-all".as_ref())];
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if !library.exists() {
        program("wineboot").envs(wine).run().context(PACKAGES)?;
    }
    if !library.exists() {
        let source = folder.join("random.c");
        fs::write(&source, RANDOM_LIBRARY)?;
        program(COMPILER).arg("-shared").arg(source).arg("-o").arg(library).run()?;
    }
    // Wine reads file names in the locale's encoding.
    test.envs(wine).env("LC_ALL", "C.UTF-8");
    test.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    // `insta` would ask Cargo, which is no Windows program. Wine shows the root folder as `Z:`.
    test.env("INSTA_WORKSPACE_ROOT", format!("Z:{}", workspace.workspace_root.display()));
    // Doctests would each start Wine, and show nothing that depends on the system.
    test.args(if arguments.iter().any(|it| it == "--test") { None } else { Some("--tests") });
    test.args(arguments).run()
}

/// Makes a command of Cargo build for Windows. If the toolchain lacks that standard library, the
/// command builds it from its sources.
pub(crate) fn cross_compile(workspace: &Workspace, command: &mut Command) -> Result<()> {
    program(COMPILER).arg("--version").read().context(PACKAGES)?;
    let folder = workspace.target_directory.join("windows");
    fs::create_dir_all(&folder)?;
    // Build scripts notice `RUSTC_BOOTSTRAP`, so a shared folder would be rebuilt at each change.
    command.args(["--target", TARGET, "--target-dir"]).arg(&folder);

    let sysroot = program("rustc").args(["--print", "sysroot"]).read()?;
    let libraries = Path::new(sysroot.trim()).join("lib/rustlib");
    if libraries.join(TARGET).exists() {
        return Ok(());
    }
    let sources = env::var_os("RUST_SRC_PATH")
        .map_or_else(|| libraries.join("src/rust/library"), PathBuf::from);
    ensure!(
        sources.join("rtstartup").exists(),
        "run `rustup target add {TARGET}`, or set RUST_SRC_PATH to this toolchain's `library` folder"
    );
    // Every program is linked with these two objects, which Cargo does not build.
    for name in ["rsbegin", "rsend"] {
        let mut rustc = program("rustc");
        rustc.env("RUSTC_BOOTSTRAP", "1").args(["--target", TARGET, "--emit", "obj", "-o"]);
        rustc.arg(folder.join(format!("{name}.o")));
        rustc.arg(sources.join(format!("rtstartup/{name}.rs"))).run()?;
    }
    command.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
    command.env("__CARGO_TESTS_ONLY_SRC_ROOT", sources);
    let flags = serde_json::to_string(&["-L".as_ref(), folder.as_path()])?;
    command.arg("--config").arg(format!("target.{TARGET}.rustflags = {flags}"));
    Ok(())
}
