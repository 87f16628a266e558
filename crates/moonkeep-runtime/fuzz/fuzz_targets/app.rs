//! What the generated scripts can use.

use std::future::{pending, poll_fn};
use std::mem;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use moonkeep_runtime::{Callback, CancelHandle, Class, HostError, HostTable, Object};
use serde_json::Value;

/// Every object and some functions hold a reference to this, so its count shows a leak.
#[derive(Default)]
pub struct Shared {
    callbacks: Mutex<Vec<Callback>>,
    cancel: Mutex<CancelHandle>,
}

impl Shared {
    pub fn take_callbacks(&self) -> Vec<Callback> {
        mem::take(&mut self.callbacks.lock().unwrap())
    }

    pub fn set_cancel_handle(&self, handle: CancelHandle) {
        *self.cancel.lock().unwrap() = handle;
    }
}

pub struct Blob {
    size: usize,
    on_drop: Option<Callback>,
    _shared: Arc<Shared>,
}

impl Blob {
    pub fn new(shared: &Arc<Shared>, size: usize) -> Self {
        Self { size, on_drop: None, _shared: shared.clone() }
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        if let Some(callback) = &self.on_drop {
            _ = callback.with_total_time(Duration::from_millis(1)).call::<()>(());
        }
    }
}

async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| if mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
}

pub fn api(shared: &Arc<Shared>) -> HostTable {
    let class = Class::<Blob>::new("Blob")
        .size(|blob| blob.size)
        .method("visit", |_, visitor: Callback| Ok(visitor.call::<Value>(1)?))
        .method_mut("change", |_, visitor: Callback| Ok(visitor.call::<Value>(1)?))
        .method_mut("resize", |blob, size: u16| Ok(mem::replace(&mut blob.size, size.into())))
        .method_mut("on_drop", |blob, callback: Callback| Ok(blob.on_drop.replace(callback)))
        .async_method("wait", async |blob: Object<Blob>, ()| {
            pause().await;
            Ok(blob)
        });
    let [new, keep, give, cancel, table] = [(); _].map(|()| shared.clone());
    HostTable::new()
        .class(class)
        .function("blob", move |size: u16| Ok(Object::new(Blob::new(&new, size.into()))))
        .function("take", |blob: Object<Blob>| Ok(blob.take()?.size))
        .function("same", |both: (Vec<Object<Blob>>, Option<Vec<Callback>>)| Ok(both))
        .function("echo", |values: (Value, Value, Value, Value)| Ok(values))
        .function("call", |it: Callback| Ok(it.call::<Value>(("text", [1, 2]))?))
        .function("try", |it: Callback| Ok(it.call::<Callback>(&it).ok()))
        .function("briefly", |it: Callback| {
            Ok(it.with_time(Duration::from_micros(200)).call::<()>(())?)
        })
        .function("keep", move |it: Callback| Ok(keep.callbacks.lock().unwrap().push(it)))
        .function("kept", move |()| Ok(give.callbacks.lock().unwrap().pop()))
        .function("cancel", move |()| Ok(cancel.cancel.lock().unwrap().cancel()))
        .function("fresh", move |()| {
            let held = table.clone();
            Ok(HostTable::new().function("run", move |()| Ok(Arc::strong_count(&held))))
        })
        // Unlike `panic!`, this passes the fuzzer's hook, which would end the process.
        .function("crash", |()| -> Result<(), HostError> {
            std::panic::resume_unwind(Box::new(()))
        })
        .async_function("ready", async |value: Value| Ok(value))
        .async_function("pause", async |()| Ok(pause().await))
        .async_function("never", async |()| Ok(pending::<bool>().await))
        .async_function("later", async |it: Callback| Ok(it.call_async::<Value>(()).await?))
}
