//! Runs generated scripts that mix callbacks, objects, async calls, coroutines and errors, under
//! tight limits. Nothing may crash or hang, and every object must be dropped with its sandbox.
//!
//! From `crates/moonkeep-runtime`, with `cargo-fuzz` installed:
//!
//! ```text
//! export CFLAGS=-fsanitize=address ASAN_OPTIONS=detect_stack_use_after_return=0 RUSTC_BOOTSTRAP=1
//! cargo fuzz run scripts -- -max_len=200 -len_control=0 -max_total_time=600 -timeout=10
//! ```

#![no_main]

mod app;
mod generate;

use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use moonkeep_runtime::{Callback, CancelHandle, Error, ErrorKind, Limits, Object, Sandbox, Source};

use crate::app::{Blob, Shared};
use crate::generate::Choices;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let shared = Arc::new(Shared::default());
    if let Err(error) = exercise(&mut Choices::new(bytes), &shared) {
        assert_eq!(error.kind(), ErrorKind::MemoryLimit, "{error}");
    }
    for callback in shared.take_callbacks() {
        assert_eq!(callback.call::<()>(()).unwrap_err().kind(), ErrorKind::Expired);
    }
    assert_eq!(Arc::strong_count(&shared), 1, "a function or an object outlives its sandbox");
});

/// Runs up to four scripts in one sandbox. Async ones may still wait while the later ones run.
fn exercise(choices: &mut Choices<'_>, shared: &Arc<Shared>) -> Result<(), Error> {
    let memory = match choices.below(256) {
        0..64 => 1 << 20,
        more => 16_000 + 200 * more + choices.below(200),
    };
    let limits = Limits::default().with_memory(memory).with_data_size(1 << 20);
    let mut sandbox = Sandbox::builder().limits(limits).globals(app::api(shared)).build()?;
    let mut waiting = Vec::new();
    for _ in 0..=choices.below(4) {
        let way = choices.below(4);
        let polls = choices.below(8);
        let cancel = CancelHandle::new();
        shared.set_cancel_handle(cancel.clone());
        let script = sandbox.load(&Source::new("fuzz.lua", choices.script()))?;
        let script = brief(&script).with_cancel_handle(cancel);
        let mut blob = Blob::new(shared, 100);
        if way == 0 {
            check(Object::lend(&mut blob, |blob| script.call(blob)));
        } else {
            waiting.push(Box::pin(async move { script.call_async(Object::new(blob)).await }));
        }
        for _ in 0..polls * polls {
            waiting.retain_mut(|call| {
                let polled = call.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                polled.map(check) == Poll::Pending
            });
        }
        if way == 1 {
            waiting.pop();
        }
    }
    for callback in shared.take_callbacks().iter().take(4) {
        check(brief(callback).call(()));
    }
    assert_eq!(sandbox.eval::<i64>(&Source::new("last.lua", "return 1 + 1"))?, 2);
    Ok(())
}

fn brief(callback: &Callback) -> Callback {
    callback.with_total_time(Duration::from_millis(10))
}

fn check(outcome: Result<Option<serde_json::Value>, Error>) {
    if let Err(error) = outcome {
        assert_ne!(error.kind(), ErrorKind::Syntax, "{error}");
        // This text stands in for the real reason of a stop, and must never get out.
        assert!(!error.message().contains("the script was stopped"), "{error}");
        assert!(error.traceback().iter().all(|it| it.to_string().starts_with("fuzz.lua:")));
    }
}
