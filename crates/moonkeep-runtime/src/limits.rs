use std::fmt;
use std::time::Duration;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// What one sandbox may use. Sizes are in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    time: Duration,
    total_time: Duration,
    memory: usize,
    source_size: usize,
    data_size: usize,
    data_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(5),
            total_time: Duration::from_secs(600),
            memory: 128 * MIB,
            source_size: 16 * MIB,
            data_size: 128 * MIB,
            data_depth: 64,
        }
    }
}

impl Limits {
    /// Bounds the time on the clock for one run, call or copy of a global, not counting the time in
    /// host functions. The default is 5 s.
    #[must_use]
    pub fn with_time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// Bounds one run or call, host functions included. The default is 10 minutes.
    #[must_use]
    pub fn with_total_time(self, total_time: Duration) -> Self {
        Self { total_time, ..self }
    }

    /// Bounds Lua's memory, the compiler's included. The default is 128 MiB.
    #[must_use]
    pub fn with_memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Bounds one source file, or one text given to `load`. The default is 16 MiB.
    #[must_use]
    pub fn with_source_size(self, source_size: usize) -> Self {
        Self { source_size, ..self }
    }

    /// Bounds one copy of data out of the sandbox, in which a shared table or string counts each
    /// time it occurs. The default is 128 MiB.
    #[must_use]
    pub fn with_data_size(self, data_size: usize) -> Self {
        Self { data_size, ..self }
    }

    /// Bounds how deeply the tables that leave the sandbox may nest. The default is 64.
    ///
    /// Each level takes room on the thread's stack, so more than 200 counts as 200.
    #[must_use]
    pub fn with_data_depth(self, levels: usize) -> Self {
        Self { data_depth: levels.min(200), ..self }
    }

    /// See [`with_time`](Self::with_time).
    pub fn time(&self) -> Duration {
        self.time
    }

    /// See [`with_total_time`](Self::with_total_time).
    pub fn total_time(&self) -> Duration {
        self.total_time
    }

    /// See [`with_memory`](Self::with_memory).
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// See [`with_source_size`](Self::with_source_size).
    pub fn source_size(&self) -> usize {
        self.source_size
    }

    /// See [`with_data_size`](Self::with_data_size).
    pub fn data_size(&self) -> usize {
        self.data_size
    }

    /// See [`with_data_depth`](Self::with_data_depth).
    pub fn data_depth(&self) -> usize {
        self.data_depth
    }
}

/// A number of bytes, displayed in the largest unit that is exact.
pub(crate) struct Size(pub(crate) usize);

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes if bytes.is_multiple_of(MIB) => write!(formatter, "{} MiB", bytes / MIB),
            bytes if bytes.is_multiple_of(KIB) => write!(formatter, "{} KiB", bytes / KIB),
            bytes => write!(formatter, "{bytes} bytes"),
        }
    }
}
