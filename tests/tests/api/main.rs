//! Public functions that only an app calls, each used as an app would.
