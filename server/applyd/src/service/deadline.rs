//! How long a call may take.

use std::time::Duration;

use tokio::time::Instant;

/// No duration is taken to be longer, so that adding one to the clock cannot overflow.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
const MAX_MARGIN: Duration = Duration::from_millis(250);
const GRACE: Duration = Duration::from_secs(3);

/// The two moments at which a call's time is up.
#[derive(Clone, Copy)]
pub struct Deadline {
    /// For the engine: early enough for its Summary to reach a caller who is still listening.
    pub work: Instant,
    /// A little after the caller's own. A call that has still not handed over its last events is dropped.
    pub last: Instant,
}

impl Deadline {
    pub fn new(arrived: Instant, timeout: Duration) -> Self {
        let timeout = timeout.min(LONGEST);
        let end = arrived + timeout;
        Self {
            work: end - (timeout / 10).min(MAX_MARGIN),
            last: end + GRACE,
        }
    }
}

/// The caller's `grpc-timeout`. tonic reads it too, but does not hold a stream to it.
pub fn requested(headers: &http::HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (amount, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(amount.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_is_read_in_each_unit_and_a_malformed_one_is_ignored() {
        let read = |text: &str| {
            requested(
                &[("grpc-timeout".parse().unwrap(), text.parse().unwrap())]
                    .into_iter()
                    .collect(),
            )
        };
        let nanos = ["2H", "2M", "2S", "2m", "2u", "2n"].map(|text| read(text).unwrap().as_nanos());
        assert_eq!(
            nanos,
            [
                7_200_000_000_000,
                120_000_000_000,
                2_000_000_000,
                2_000_000,
                2_000,
                2
            ]
        );
        assert_eq!(
            ["", "S", "5", "-1S", "1.5S", "5s", "99999999999999999999H"].map(read),
            [None; 7]
        );
    }

    #[test]
    fn work_ends_a_tenth_early_but_at_most_250_ms() {
        let margin = |timeout| {
            let deadline = Deadline::new(Instant::now(), timeout);
            (deadline.last - GRACE - deadline.work).as_millis()
        };
        assert_eq!(
            [Duration::ZERO, Duration::from_secs(1), Duration::MAX].map(margin),
            [0, 100, 250]
        );
    }
}
