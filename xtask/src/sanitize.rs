//! The runtime's tests under AddressSanitizer, which finds leaks and bad accesses to memory.

use anyhow::Result;

use crate::cargo::{self, Run};
use crate::workspace::Workspace;

/// This test ends while its abandoned threads still run. Their handles of `mlua` would count as
/// leaks, because `mlua` points to the end of their blocks, where the sanitizer does not look.
const LEAVES_THREADS: &str = "only_a_stop_that_does_not_arrive_costs_a_worker";

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    test(workspace, &["--skip", LEAVES_THREADS], "detect_leaks=1")?;
    test(workspace, &[LEAVES_THREADS], "detect_leaks=0")
}

fn test(workspace: &Workspace, filter: &[&str], options: &str) -> Result<()> {
    // Naming the target keeps the flags away from build scripts and macros.
    cargo::test("--package moonkeep-runtime --all-features --tests --target host-tuple")
        .arg("--target-dir")
        .arg(workspace.target_directory.join("sanitize"))
        .arg("--")
        .args(filter)
        // Stable Rust ships the sanitizer, but its flag is unstable.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", "-Zsanitizer=address -Cforce-frame-pointers")
        .env("CFLAGS", "-fsanitize=address -fno-omit-frame-pointer")
        // Unoptimized, the checks would use up the tests' time limits and small stacks. Lua's own
        // assertions stay on.
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "1")
        // That check moves locals off the stack, whose depth the sandbox measures by their address.
        .env("ASAN_OPTIONS", format!("detect_stack_use_after_return=0:{options}"))
        // Incremental builds inline less, so their frames would differ from those of a clean build.
        .env("CARGO_INCREMENTAL", "0")
        .env("RUST_MIN_STACK", (16 << 20).to_string())
        .env("MOONKEEP_SANITIZED", "1")
        .run()
}
