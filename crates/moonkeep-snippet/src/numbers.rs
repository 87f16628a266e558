//! Gives the value of a numeral.

/// A value of one of Lua's two number types.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    /// As in Lua, the least integer is its own negation.
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Integer(integer) => Self::Integer(integer.wrapping_neg()),
            Self::Float(float) => Self::Float(-float),
        }
    }

    pub(crate) fn to_float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

/// What Lua 5.4 makes of a numeral, which starts with a digit or a point. A decimal integer that is
/// too large becomes a float, and a hexadecimal one wraps around.
pub(crate) fn decode(numeral: &str) -> Option<Number> {
    let Some(hex) = numeral.strip_prefix("0x").or_else(|| numeral.strip_prefix("0X")) else {
        return numeral
            .parse()
            .map(Number::Integer)
            .or_else(|_| numeral.parse().map(Number::Float))
            .ok();
    };
    let (mantissa, exponent) = match hex.split_once(['p', 'P']) {
        Some((mantissa, exponent)) => (mantissa, Some(decode_exponent(exponent)?)),
        None => (hex, None),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.chars().chain(fraction.chars()).map(|digit| digit.to_digit(16));
    let digits: Vec<u32> = digits.collect::<Option<_>>()?;
    if digits.is_empty() {
        return None;
    }
    if whole.len() == hex.len() {
        let sum = digits.iter().fold(0_i64, |sum, digit| (sum << 4) | i64::from(*digit));
        return Some(Number::Integer(sum));
    }
    Some(Number::Float(hex_float(&digits, exponent.unwrap_or(0) - 4 * fraction.len() as i64)))
}

/// Beyond the range of any float, the exact size of an exponent does not matter.
fn decode_exponent(exponent: &str) -> Option<i64> {
    const HUGE: i64 = 1 << 48;
    let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let size = digits.parse().unwrap_or(HUGE).min(HUGE);
    Some(if exponent.starts_with('-') { -size } else { size })
}

/// The float nearest to the integer `digits` times two to the power of `exponent`.
fn hex_float(digits: &[u32], exponent: i64) -> f64 {
    /// The powers of two that the lowest bit of a float can stand for.
    const LEAST_UNIT: i64 = -1074;
    const GREATEST_UNIT: i64 = 971;
    const FRACTION_BITS: i64 = 52;

    let Some(first) = digits.iter().position(|digit| *digit != 0) else { return 0.0 };
    // Sixteen digits are more than a float holds. The others only decide a tie, so one bit stands
    // for all of them.
    let (head, tail) = digits[first..].split_at((digits.len() - first).min(16));
    let bits = head.iter().fold(0_u128, |sum, digit| (sum << 4) | u128::from(*digit));
    let bits = (bits << 1) | u128::from(tail.iter().any(|digit| *digit != 0));
    let exponent = exponent + 4 * tail.len() as i64 - 1;

    let unit = (exponent + i64::from(bits.ilog2()) - FRACTION_BITS).max(LEAST_UNIT);
    if unit > GREATEST_UNIT {
        return f64::INFINITY;
    }
    let units = match unit - exponent {
        excess @ ..=0 => bits << -excess,
        excess @ 1..128 => {
            // A tie goes to the even neighbour.
            let is_odd = (bits >> excess) & 1;
            (bits + (1 << (excess - 1)) - 1 + is_odd) >> excess
        }
        _ => 0,
    };
    // The leading bit of `units` adds one to the exponent field, and a carry from rounding another.
    f64::from_bits((((unit - LEAST_UNIT) as u64) << FRACTION_BITS) + units as u64)
}
