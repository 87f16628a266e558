//! The stop that no script can catch.
//!
//! Lua calls a hook after a number of instructions, and our own loops count steps. Both then ask the
//! meter whether the run must end. Once it must, the hook raises at *every* instruction and call. A
//! `pcall` can catch that, but nothing after it can run.

use std::cell::Cell;
use std::ffi::c_int;

use mlua::ffi;

use super::Stack;

/// The most instructions or steps between two looks at the clock.
const LONGEST_INTERVAL: usize = 1000;

/// How many bytes may be worked through between two looks at the clock. One instruction can take
/// as long as the heaviest value is large, so the interval shrinks as that grows.
const BYTES_PER_INTERVAL: usize = 16 << 20;

/// The most that the depth of the stack times the weight may be while calls do not count. A frame
/// has up to 250 variables to close, so an error then works through at most 2^30 bytes.
const BYTES_PER_UNWINDING: usize = 4 << 20;

/// From this depth on, calls always count. Measuring the depth takes as long as it is deep.
const DEEPEST_UNCOUNTED: usize = 256;

/// How often the clock is read.
pub(super) struct Pace {
    /// The weight of the heaviest value, as far as the pace has been adapted to it.
    weight: Cell<usize>,
    /// No stack has been seen at this depth. It never shrinks, because Lua drops the frames that an
    /// error unwinds before it closes their variables.
    depth_bound: Cell<usize>,
    steps_left: Cell<usize>,
}

impl Default for Pace {
    fn default() -> Self {
        Self { weight: Cell::new(1), depth_bound: Cell::new(4), steps_left: Cell::new(0) }
    }
}

impl Pace {
    /// Instructions or steps between two looks at the clock.
    fn interval(&self) -> usize {
        (BYTES_PER_INTERVAL >> self.weight.get().ilog2()).clamp(1, LONGEST_INTERVAL)
    }
}

/// Changes only when the weight doubles, so that the hook is seldom set anew.
fn rounded(weight: usize) -> usize {
    1 << weight.max(1).ilog2()
}

impl Stack<'_> {
    /// Makes this the running thread.
    pub(super) unsafe fn take_over(self) {
        self.context().raw.running.set(self.raw);
        self.arm();
    }

    /// Adapts the pace to a heavier value.
    pub(super) unsafe fn tighten(self) {
        let context = self.context();
        if rounded(context.memory.weight()) > context.raw.pace.weight.get() {
            self.set_pace(context.memory.weight());
        }
    }

    /// Has the clock read before the next instruction, call or step.
    pub(super) unsafe fn hurry(self) {
        self.set_pace(usize::MAX);
    }

    unsafe fn set_pace(self, weight: usize) {
        let context = self.context();
        let pace = &context.raw.pace;
        pace.weight.set(rounded(weight));
        pace.steps_left.set(pace.steps_left.get().min(pace.interval() - 1));
        context.running().arm();
    }

    /// Gives this thread a hook with the current pace.
    ///
    /// A hook on calls makes Lua a fifth slower, and it is needed only for the one loop of Lua's
    /// that calls functions without an instruction in between: closing variables, whose `__close`
    /// may be a C function. So calls count only once a stack has been deep enough to make that slow.
    unsafe fn arm(self) {
        let pace = &self.context().raw.pace;
        let depth = (BYTES_PER_UNWINDING >> pace.weight.get().ilog2()).min(DEEPEST_UNCOUNTED);
        while pace.depth_bound.get() <= depth && self.has_frame(pace.depth_bound.get() as c_int) {
            pace.depth_bound.set(2 * pace.depth_bound.get());
        }
        let counts_calls = pace.depth_bound.get() > depth;
        let mask = ffi::LUA_MASKCOUNT | if counts_calls { ffi::LUA_MASKCALL } else { 0 };
        let interval = pace.interval() as c_int;
        if ffi::lua_gethookcount(self.raw) != interval || ffi::lua_gethookmask(self.raw) != mask {
            ffi::lua_sethook(self.raw, Some(hook), mask, interval);
        }
    }

    /// Reads the clock, and tells whether the run must end. Never raises.
    pub(super) unsafe fn is_stopped(self) -> bool {
        let context = self.context();
        if context.must_stop() {
            return true;
        }
        context.memory.watch(context.running());
        self.set_pace(context.memory.weight());
        false
    }

    /// Counts one round of a loop, which may take as long as one instruction, and tells whether the
    /// run must end. Never raises.
    #[inline]
    unsafe fn is_stopped_after_step(self) -> bool {
        let pace = &self.context().raw.pace;
        if let Some(left) = pace.steps_left.get().checked_sub(1) {
            pace.steps_left.set(left);
            return false;
        }
        let is_stopped = self.is_stopped();
        pace.steps_left.set(pace.interval() - 1);
        is_stopped
    }

    /// Reads the clock, and raises if the run must end.
    pub(super) unsafe fn checkpoint(self) {
        if self.is_stopped() {
            self.throw_stop();
        }
    }

    /// Counts one round of a loop, and raises if the run must end.
    #[inline]
    pub(super) unsafe fn step(self) {
        if self.is_stopped_after_step() {
            self.throw_stop();
        }
    }

    /// The meter has the reason, so any value will do: on a full stack, the one on top.
    #[cold]
    pub(super) unsafe fn throw_stop(self) -> ! {
        if self.reserve(1) {
            self.push_nil();
        }
        self.throw()
    }
}

impl crate::vm::Context {
    /// Counts one round of a loop, and tells whether the run must end.
    #[inline]
    pub(in crate::vm) fn is_stopped_after_step(&self) -> bool {
        // SAFETY: this needs no slot, and never raises.
        unsafe { self.running().is_stopped_after_step() }
    }

    /// Makes the hook raise from the next instruction or call on, if the meter has a stop.
    pub(in crate::vm) fn hurry(&self) {
        // SAFETY: a hook may be set at any moment.
        unsafe { self.running().hurry() }
    }
}

unsafe extern "C-unwind" fn hook(raw: *mut ffi::lua_State, event: *mut ffi::lua_Debug) {
    let lua = Stack::from_raw(raw);
    if (*event).event == ffi::LUA_HOOKCOUNT { lua.checkpoint() } else { lua.step() }
}
