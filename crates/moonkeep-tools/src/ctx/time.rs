//! `ctx.time`. A moment is a number of seconds since 1970, and dates are in UTC.

use std::time::{Duration, Instant};

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer};

use super::{Error, Result, Running, TICK};
use crate::testing::Fakes;

/// A span of time as scripts give it.
#[derive(Clone, Copy)]
pub(super) struct Milliseconds(pub(super) Duration);

impl<'de> Deserialize<'de> for Milliseconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let span = Duration::try_from_secs_f64(f64::deserialize(deserializer)? / 1000.0);
        span.map(Self).map_err(|_| serde::de::Error::custom("give milliseconds, from 0"))
    }
}

pub(super) fn now(call: &Running) -> Result<f64> {
    Ok(clock(call).as_duration().as_secs_f64())
}

fn clock(call: &Running) -> Timestamp {
    call.context.fakes.as_ref().and_then(Fakes::time).unwrap_or_else(Timestamp::now)
}

pub(super) fn elapsed(call: &Running) -> Result<f64> {
    Ok(call.started.elapsed().as_secs_f64())
}

pub(super) fn format(
    call: &Running,
    seconds: Option<f64>,
    pattern: Option<String>,
) -> Result<String> {
    let moment = seconds.map_or(Some(clock(call)), |seconds| {
        Timestamp::from_duration(SignedDuration::try_from_secs_f64(seconds).ok()?).ok()
    });
    let moment =
        moment.ok_or_else(|| Error::new("the moment is out of range; give seconds since 1970"))?;
    jiff::fmt::strtime::format(pattern.as_deref().unwrap_or("%Y-%m-%dT%H:%M:%SZ"), moment)
        .map_err(|cause| Error::new(format!("the pattern is not valid: {cause}")))
}

pub(super) fn parse(text: String) -> Result<f64> {
    let remedy = "the text is no date; write it as `2026-03-01` or `2026-03-01T09:30:00+01:00`";
    Ok(parse_moment(&text).ok_or_else(|| Error::new(remedy))?.as_duration().as_secs_f64())
}

pub(crate) fn parse_moment(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().or_else(|_| Offset::UTC.to_timestamp(text.parse::<DateTime>()?)).ok()
}

pub(super) fn sleep(call: &Running, Milliseconds(span): Milliseconds) -> Result<()> {
    if call.context.fakes.as_ref().is_some_and(|it| it.advance(span)) {
        return Ok(());
    }
    let start = Instant::now();
    while let Some(left) = span.checked_sub(start.elapsed()) {
        std::thread::sleep(left.min(TICK));
        call.go_on()?;
    }
    Ok(())
}
