//! One line of the results.

use std::fmt;
use std::time::Duration;

/// A measured amount.
#[derive(Clone, Copy)]
pub(crate) enum Amount {
    Time(Duration),
    Bytes(u64),
    PerSecond(f64),
}

impl From<Duration> for Amount {
    fn from(time: Duration) -> Self {
        Self::Time(time)
    }
}

impl Amount {
    /// How often something that takes `time` fits into a second.
    pub(crate) fn rate(time: Duration) -> Self {
        Self::PerSecond(time.as_secs_f64().recip())
    }

    fn size(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(bytes) => bytes as f64,
            Self::PerSecond(rate) => rate,
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => write!(formatter, "{time:.1?}"),
            Self::Bytes(_) => write!(formatter, "{:.1} MB", self.size() / 1e6),
            Self::PerSecond(rate) => write!(formatter, "{rate:.0}/s"),
        }
    }
}

/// A measurement beside its reference. It displays as a row of a Markdown table.
pub(crate) struct Row {
    what: String,
    measured: Amount,
    reference: Amount,
    at_most: Option<f64>,
}

impl Row {
    pub(crate) const HEADER: &str =
        "| What | Measured | Reference | Ratio | Target |\n|---|--:|--:|--:|---|";

    pub(crate) fn new(
        what: impl Into<String>,
        [measured, reference]: [impl Into<Amount>; 2],
    ) -> Self {
        Self {
            what: what.into(),
            measured: measured.into(),
            reference: reference.into(),
            at_most: None,
        }
    }

    /// The highest ratio that meets the target.
    pub(crate) fn at_most(self, ratio: f64) -> Self {
        Self { at_most: Some(ratio), ..self }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, measured, reference, at_most } = self;
        let ratio = measured.size() / reference.size();
        write!(formatter, "| {what} | {measured} | {reference} | {ratio:.2} | ")?;
        match at_most {
            Some(target) if ratio <= *target => write!(formatter, "{target:.2}: met |"),
            Some(target) => write!(formatter, "{target:.2}: **missed** |"),
            None => write!(formatter, "none |"),
        }
    }
}
