//! An async call, as a future.
//!
//! Each poll takes the sandbox's lock and is one run. It polls the host function that the script
//! waits for, and resumes the script with each answer. Between polls the sandbox is free.

use std::any::Any;
use std::cell::RefCell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::{Duration, Instant};

use futures_timer::Delay;

use super::{CallLimits, Context, Kept, Usage, busy};
use crate::Error;
use crate::cancel::Subscription;
use crate::data::{Data, Row};
use crate::host::{Function, HostFuture, drop_contained};

/// After this many answers that came at once, the executor gets a turn.
const ANSWERS_PER_POLL: usize = 64;

/// How soon a call tries again when another thread uses the sandbox.
const RETRY: Duration = Duration::from_millis(1);

/// A timer cannot express every duration, so a longer wait is split.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// What a script that waits and its [`Task`] hand each other.
#[derive(Default)]
pub(super) struct Exchange {
    started: RefCell<Option<HostCall>>,
    answer: RefCell<Option<Result<Row, Error>>>,
}

/// A call of an async host function.
struct HostCall {
    function: Arc<Function>,
    /// `None` once it has its answer.
    future: Option<HostFuture>,
    /// The objects among the arguments that must be measured afterwards.
    touched: Vec<usize>,
}

impl Drop for HostCall {
    fn drop(&mut self) {
        drop_contained(self.future.take());
    }
}

impl Context {
    pub(super) fn start_host(
        &self,
        function: &Arc<Function>,
        receiver: &dyn Any,
        arguments: &mut [Data],
    ) -> Result<(), Error> {
        let touched = self.hosted.take_touched();
        let future = self.in_host(function.name(), || {
            self.permit(function)?;
            function.start(receiver, arguments)
        })?;
        let call = HostCall { function: function.clone(), future: Some(future), touched };
        if self.is_stopping() {
            // Dropping the future runs the host's code.
            return self.in_host(function.name(), || {
                drop(call);
                Ok(())
            });
        }
        self.exchange.started.replace(Some(call));
        Ok(())
    }

    /// Whether an async host function has started, and its call has yet to hear of it.
    pub(super) fn is_waiting(&self) -> bool {
        self.exchange.started.borrow().is_some()
    }

    pub(super) fn take_answer(&self) -> Result<Row, Error> {
        self.exchange.answer.take().unwrap_or_else(|| Err(Error::stopped()))
    }

    fn poll_host(
        &self,
        call: &mut HostCall,
        task: &mut task::Context<'_>,
    ) -> Poll<Result<Row, Error>> {
        let polled = self.in_host(call.function.name(), || {
            let Some(mut future) = call.future.take() else { return Err(Error::stopped().into()) };
            let polled = future.as_mut().poll(task)?;
            if polled.is_pending() {
                call.future = Some(future);
            }
            Ok(polled)
        });
        match self.measure_again(&call.touched).and(polled) {
            Ok(polled) => polled.map(Ok),
            Err(error) => Poll::Ready(Err(error)),
        }
    }
}

/// One call of a kept function. Dropping it ends the call, and runs no more of the script.
pub(crate) struct Task {
    function: Arc<Kept>,
    limits: CallLimits,
    usage: Usage,
    script: Script,
    /// Since when another thread has had the sandbox.
    busy_since: Option<Instant>,
    /// What wakes the task when its time is over or it is cancelled.
    alarm: Option<Delay>,
    subscriptions: Vec<Subscription>,
}

/// How far the script has come.
struct Script {
    arguments: Row,
    root: Option<Kept>,
    awaited: Option<HostCall>,
}

impl Task {
    pub(crate) fn new(function: Arc<Kept>, limits: CallLimits, arguments: Row) -> Self {
        Self {
            function,
            limits,
            usage: Usage::in_parts(),
            script: Script { arguments, root: None, awaited: None },
            busy_since: None,
            alarm: None,
            subscriptions: Vec::new(),
        }
    }

    fn try_poll(&mut self, task: &mut task::Context<'_>) -> Result<Poll<Row>, Error> {
        let vm = self.function.vm()?;
        let Some(state) = vm.0.try_lock() else {
            if self.busy_since.get_or_insert_with(Instant::now).elapsed() > self.limits.time {
                return Err(busy());
            }
            self.wake_after(RETRY, task);
            return Ok(Poll::Pending);
        };
        self.busy_since = None;
        let mut time_left = Duration::ZERO;
        let polled = state.run(&self.limits, &mut self.usage, |context| {
            let polled = self.script.advance(context, &self.function, task)?;
            if polled.is_pending() {
                time_left = context.meter.total_time_left();
                let handles = context.meter.cancel_handles();
                self.subscriptions =
                    handles.into_iter().map(|it| it.subscribe(task.waker())).collect();
            }
            Ok(polled)
        })?;
        drop(state);
        if polled.is_pending() {
            self.wake_after(time_left.clamp(RETRY, LONGEST_WAIT), task);
        }
        Ok(polled)
    }

    fn wake_after(&mut self, wait: Duration, task: &mut task::Context<'_>) {
        if Pin::new(self.alarm.insert(Delay::new(wait))).poll(task).is_ready() {
            task.waker().wake_by_ref();
        }
    }
}

impl Script {
    fn advance(
        &mut self,
        context: &Context,
        function: &Kept,
        task: &mut task::Context<'_>,
    ) -> Result<Poll<Row>, Error> {
        let root = match &self.root {
            Some(root) => root,
            None => {
                context.check()?;
                self.root.insert(context.new_root(function, &self.arguments)?)
            }
        };
        self.arguments = Row::new();
        for _ in 0..ANSWERS_PER_POLL {
            // An overdue script is resumed without an answer, so that its stop names the right line.
            if let Some(call) = self.awaited.as_mut().filter(|_| !context.meter.is_overdue()) {
                match context.poll_host(call, task) {
                    Poll::Ready(answer) => _ = context.exchange.answer.replace(Some(answer)),
                    Poll::Pending if context.is_stopping() => {}
                    Poll::Pending => return Ok(Poll::Pending),
                }
            }
            let resumed = context.resume_root(root);
            context.exchange.answer.take();
            if let Some(call) = context.exchange.started.take() {
                self.awaited = Some(call);
            }
            if !matches!(resumed, Ok(Poll::Pending)) {
                return resumed;
            }
        }
        task.waker().wake_by_ref();
        Ok(Poll::Pending)
    }
}

impl Future for Task {
    type Output = Result<Row, Error>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Self::Output> {
        match self.try_poll(task) {
            Ok(polled) => polled.map(Ok),
            Err(error) => Poll::Ready(Err(self.function.claim(error))),
        }
    }
}
