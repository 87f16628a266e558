//! How much one tool call, and one plugin, may use.

use std::time::Duration;

const MIB: u64 = 1 << 20;

/// The limits of `ctx`. Those of the Lua code itself are the runtime's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ToolLimits {
    pub(crate) call_time: Duration,
    pub(super) file_bytes: u64,
    pub(super) file_count: u64,
    pub(super) read_bytes: u64,
    pub(super) storage_bytes: u64,
    pub(super) program_time: Duration,
    pub(super) program_output: u64,
    pub(super) request_time: Duration,
    pub(super) response_bytes: u64,
}

impl Default for ToolLimits {
    fn default() -> Self {
        Self {
            call_time: Duration::from_secs(600),
            file_bytes: 1024 * MIB,
            file_count: 100_000,
            read_bytes: 64 * MIB,
            storage_bytes: 64 * MIB,
            program_time: Duration::from_secs(30),
            program_output: 2 * MIB,
            request_time: Duration::from_secs(30),
            response_bytes: 16 * MIB,
        }
    }
}

impl ToolLimits {
    /// The time for one call in all, programs and requests included. 10 minutes by default.
    #[must_use]
    pub fn with_call_time(self, call_time: Duration) -> Self {
        Self { call_time, ..self }
    }

    /// The size of all of a plugin's files, artifacts included. 1 GiB by default.
    #[must_use]
    pub fn with_file_bytes(self, file_bytes: u64) -> Self {
        Self { file_bytes, ..self }
    }

    /// The number of a plugin's files and folders. 100,000 by default.
    #[must_use]
    pub fn with_file_count(self, file_count: u64) -> Self {
        Self { file_count, ..self }
    }

    /// The size of a file that is read into memory. 64 MiB by default.
    #[must_use]
    pub fn with_read_bytes(self, read_bytes: u64) -> Self {
        Self { read_bytes, ..self }
    }

    /// The size of a plugin's database. 64 MiB by default.
    #[must_use]
    pub fn with_storage_bytes(self, storage_bytes: u64) -> Self {
        Self { storage_bytes, ..self }
    }

    /// The time for a program whose call names none. 30 seconds by default.
    #[must_use]
    pub fn with_program_time(self, program_time: Duration) -> Self {
        Self { program_time, ..self }
    }

    /// The bytes that a program may print, on both streams together. 2 MiB by default.
    #[must_use]
    pub fn with_program_output(self, program_output: u64) -> Self {
        Self { program_output, ..self }
    }

    /// The time for an HTTP request whose call names none. 30 seconds by default.
    #[must_use]
    pub fn with_request_time(self, request_time: Duration) -> Self {
        Self { request_time, ..self }
    }

    /// The size of an HTTP response's body. 16 MiB by default.
    #[must_use]
    pub fn with_response_bytes(self, response_bytes: u64) -> Self {
        Self { response_bytes, ..self }
    }
}

/// A size for a message.
pub(super) fn size(bytes: u64) -> String {
    if bytes.is_multiple_of(MIB) {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{bytes} bytes")
    }
}
