//! An app that calls Lua functions itself.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use moonkeep::runtime::{Arguments, Sandbox, Source};

const SCRIPT: &str = "function add(a, b) return a + b end
function multiply(a, b) return a * b end
local function inner() error('no') end
function fail() inner() end";

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::builder().build().unwrap();
    sandbox.run(&Source::new("plugin.lua", SCRIPT)).unwrap();
    sandbox
}

#[test]
fn arguments_are_converted_once_for_several_functions() {
    let (sandbox, arguments) = (sandbox(), Arguments::new((6, 7)).unwrap());
    assert_eq!(sandbox.function("add").unwrap().apply::<i64>(&arguments).unwrap(), 13);

    // The function awaits nothing, so one poll finishes it.
    let product = pin!(sandbox.function("multiply").unwrap().apply_async::<i64>(&arguments));
    let product = product.poll(&mut Context::from_waker(Waker::noop()));
    assert!(matches!(product, Poll::Ready(Ok(42))), "{product:?}");
}

#[test]
fn a_traceback_has_the_line_and_the_name_of_each_function() {
    let sandbox = sandbox();
    let error = sandbox.function("fail").unwrap().call::<()>(()).unwrap_err();
    let frames = error.traceback().iter().map(|it| (it.location().to_string(), it.function()));
    assert_eq!(
        Vec::from_iter(frames),
        [("plugin.lua:3".into(), Some("inner")), ("plugin.lua:4".into(), None)]
    );
}
