//! Stops an operation at each of its file-system steps in turn. For tests only.
//!
//! ```
//! # use std::collections::BTreeMap;
//! # use moonkeep_store::{Document, Entry, Home, fault};
//! # moonkeep_contract::roots! { enum Files { stored "settings" => BTreeMap<String, u32>, } }
//! # const SETTINGS: Entry = Entry::file("settings.json");
//! # let document = Document::<BTreeMap<String, u32>>::new(SETTINGS, 1);
//! let new = BTreeMap::from([("zoom".to_owned(), 125)]);
//! fault::at_every_step(|fault| {
//!     let folder = tempfile::tempdir().unwrap();
//!     let home = Home::new(folder.path(), [SETTINGS]);
//!     let saved = fault.during(|| document.save(&home.lock()?, &new));
//!
//!     let found = document.load(&home.lock().unwrap()).unwrap().value;
//!     assert!(found == new || (saved.is_err() && found.is_empty()), "{fault:?}");
//! });
//! ```

use std::cell::Cell;
use std::io;

thread_local! {
    /// The steps left before the fault, and whether it is a crash.
    static PLAN: Cell<Option<(isize, bool)>> = const { Cell::new(None) };
}

/// One way for an operation to be stopped.
#[derive(Debug)]
pub struct Fault {
    step: isize,
    is_crash: bool,
    struck: Cell<bool>,
}

impl Fault {
    /// Runs `operation` with this fault waiting for it on the current thread.
    pub fn during<T>(&self, operation: impl FnOnce() -> T) -> T {
        PLAN.set(Some((self.step, self.is_crash)));
        let outcome = operation();
        self.struck.set(PLAN.take().is_some_and(|(left, _)| left < 0));
        outcome
    }

    /// After a crash no further step happens, so nothing is cleared up. Otherwise one step alone
    /// fails, as on a full disk.
    pub fn is_crash(&self) -> bool {
        self.is_crash
    }
}

/// Calls `scenario` with a crash at the first step, the second and so on, until the operation gets
/// through untouched; then likewise with a single failure. Returns the number of steps.
///
/// # Panics
/// If the scenario takes no step inside [`Fault::during`], and so would test nothing.
pub fn at_every_step(mut scenario: impl FnMut(&Fault)) -> usize {
    let [_, steps] = [true, false].map(|is_crash| {
        let strikes = |step: &isize| {
            let fault = Fault { step: *step, is_crash, struck: Cell::new(false) };
            scenario(&fault);
            fault.struck.get()
        };
        (0..).take_while(strikes).count()
    });
    assert!(steps > 0, "the scenario took no file-system step inside `Fault::during`");
    steps
}

/// Whether the next step may happen.
pub(crate) fn step() -> io::Result<()> {
    let Some((left, is_crash)) = PLAN.get() else { return Ok(()) };
    PLAN.set(Some((left - 1, is_crash)));
    if left == 0 || (left < 0 && is_crash) {
        return Err(io::Error::new(io::ErrorKind::StorageFull, "injected fault"));
    }
    Ok(())
}
