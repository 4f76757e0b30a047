//! The days by which archives and logs are named. They are UTC, like the log's times.

use std::num::NonZeroU32;

use jiff::Timestamp;
use jiff::civil::Date;

pub fn today() -> Date {
    day_of(Timestamp::now())
}

pub fn day_of(time: Timestamp) -> Date {
    jiff::tz::Offset::UTC.to_datetime(time).date()
}

/// Whether `day` is more than `keep_days` ago.
pub fn is_expired(day: Date, keep_days: NonZeroU32) -> bool {
    today().duration_since(day).as_hours() / 24 > i64::from(keep_days.get())
}
