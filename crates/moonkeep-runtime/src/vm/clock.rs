//! A clock that is cheap enough to read around every call of a host function.

use std::time::Duration;

/// Nanoseconds: a span, or a moment on a [`Clock`]. The largest value stands for "never".
pub(super) type Nanos = u64;

#[inline]
pub(super) fn nanos(span: Duration) -> Nanos {
    span.as_secs().saturating_mul(1_000_000_000).saturating_add(span.subsec_nanos().into())
}

/// Two ways to read the same monotonic time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Clock {
    Precise,
    /// On Linux, the time of the kernel's latest tick, which is several times faster to read. Each
    /// tick counts for whoever runs at that moment, so sums of many short spans are still right.
    Coarse,
}

impl Clock {
    /// The cheapest clock whose lag is small beside `limit`.
    #[inline]
    pub(super) fn for_limit(limit: Nanos) -> Self {
        if limit < 10 * Self::Coarse.lag() { Self::Precise } else { Self::Coarse }
    }

    /// How far a reading may be behind. A limit gets this much more, so that no stop comes early.
    #[inline]
    pub(super) fn lag(self) -> Nanos {
        const LONGEST_TICK: Nanos = 10_000_000;
        if cfg!(target_os = "linux") && self == Self::Coarse { LONGEST_TICK } else { 0 }
    }

    #[cfg(target_os = "linux")]
    #[inline]
    pub(super) fn now(self) -> Nanos {
        use rustix::time::{ClockId, clock_gettime};
        let time = clock_gettime(match self {
            Self::Precise => ClockId::Monotonic,
            Self::Coarse => ClockId::MonotonicCoarse,
        });
        time.tv_sec.cast_unsigned() * 1_000_000_000 + time.tv_nsec as Nanos
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn now(self) -> Nanos {
        use std::sync::LazyLock;
        use std::time::Instant;
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        nanos(START.elapsed())
    }
}
