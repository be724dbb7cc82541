//! Resource quantities, such as `250m` and `1.5Gi`, in exact decimal arithmetic.

use std::cmp::Ordering;

const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From 10^-9 up, three powers of ten apart.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const NANO: i64 = -9;
const MILLI: i64 = -3;

/// A quantity as the API server would store it, or `None` if the text is no quantity.
pub fn canonical_quantity(text: &str) -> Option<String> {
    let written = Written::parse(text)?;
    Some(if written.passes_for_canonical() {
        text.trim().to_owned()
    } else {
        written.spell(written.magnitude())
    })
}

/// A quantity rounded up to thousandths, or `None` if the text is no quantity or needs no rounding.
pub fn rounded_quantity(text: &str) -> Option<String> {
    let written = Written::parse(text)?;
    let Magnitude { digits, exponent } = written.magnitude();
    (exponent < MILLI).then(|| written.spell(Magnitude::rounded(digits, exponent, MILLI)))
}

/// Which of two quantities is more, or `None` if either text is no quantity.
pub fn compare_quantities(a: &str, b: &str) -> Option<Ordering> {
    let (a, b) = (Written::parse(a)?, Written::parse(b)?);
    let (x, y) = (a.magnitude(), b.magnitude());
    Some(
        match (a.negative && !x.is_zero(), b.negative && !y.is_zero()) {
            (false, false) => x.compare(&y),
            (true, true) => y.compare(&x),
            (a_is_negative, b_is_negative) => b_is_negative.cmp(&a_is_negative),
        },
    )
}

#[derive(Clone, Copy)]
enum Suffix {
    /// A power of 1024.
    Binary(usize),
    /// A power of ten, as a letter.
    Decimal(i64),
    /// A power of ten, as in `1e3`.
    Exponent(i64),
}

/// A quantity in the parts that it was written in.
struct Written<'a> {
    negative: bool,
    /// Without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    suffix: Suffix,
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|character: char| !character.is_ascii_digit())
            .unwrap_or(text.len()),
    )
}

impl<'a> Written<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| !text.is_empty())?;
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let suffix =
            if let Some(position) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
                Suffix::Decimal(NANO + 3 * position as i64)
            } else if let Some(power) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
                Suffix::Binary(power)
            } else {
                Suffix::Exponent(suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into())
            };
        Some(Self {
            negative: text.starts_with('-'),
            whole: whole.trim_start_matches('0'),
            fraction,
            suffix,
        })
    }

    /// The server keeps the text if a quick look finds it canonical, which `1.500` and `+1` pass.
    fn passes_for_canonical(&self) -> bool {
        match self.suffix {
            Suffix::Binary(power) => {
                self.fraction.is_empty()
                    && self.whole.len() + 3 * power <= 14
                    && self.whole.parse::<u64>().is_ok_and(|whole| whole % 8 != 0)
            }
            Suffix::Decimal(power) | Suffix::Exponent(power) => {
                let digits = [self.whole, self.fraction].concat();
                let scale = power - self.fraction.len() as i64;
                !self.whole.is_empty()
                    && digits.len() <= 18
                    && !digits.ends_with("000")
                    && scale >= NANO
                    && scale % 3 == 0
            }
        }
    }

    /// The size, rounded up to nanos. Binary quantities stop at the largest 64-bit integer.
    fn magnitude(&self) -> Magnitude {
        let mut digits: Vec<u8> = self
            .whole
            .bytes()
            .chain(self.fraction.bytes())
            .map(|byte| byte - b'0')
            .collect();
        let exponent = -(self.fraction.len() as i64);
        match self.suffix {
            Suffix::Decimal(power) | Suffix::Exponent(power) => {
                Magnitude::new(digits, exponent + power)
            }
            Suffix::Binary(power) => {
                multiply_add(&mut digits, 1 << (10 * power), 0);
                let mut largest = Vec::new();
                multiply_add(&mut largest, 0, i64::MAX as u128);
                std::cmp::min_by(
                    Magnitude::new(digits, exponent),
                    Magnitude::new(largest, 0),
                    Magnitude::compare,
                )
            }
        }
    }

    /// The canonical text of a size, with this quantity's sign and kind of suffix.
    fn spell(&self, magnitude: Magnitude) -> String {
        if magnitude.is_zero() {
            return "0".to_owned();
        }
        let sign = if self.negative { "-" } else { "" };
        if let (Suffix::Binary(_), Some(whole @ 1024..)) = (self.suffix, magnitude.to_integer()) {
            let power = whole.trailing_zeros() as usize / 10;
            let suffix = BINARY_SUFFIXES.get(power).unwrap_or(&"");
            return format!("{sign}{}{suffix}", whole >> (10 * power));
        }
        let exponent = magnitude.exponent - magnitude.exponent.rem_euclid(3);
        let suffix = match self.suffix {
            Suffix::Exponent(_) if exponent != 0 => format!("e{exponent}"),
            // Past exa the server has no letter, and writes none.
            _ => DECIMAL_SUFFIXES
                .get(((exponent - NANO) / 3) as usize)
                .copied()
                .unwrap_or_default()
                .to_owned(),
        };
        let digits: String = magnitude
            .digits
            .iter()
            .map(|digit| char::from(b'0' + digit))
            .collect();
        format!(
            "{sign}{digits}{}{suffix}",
            "0".repeat((magnitude.exponent - exponent) as usize)
        )
    }
}

/// `digits` times ten to the `exponent`, with no zero at either end of the digits.
struct Magnitude {
    digits: Vec<u8>,
    exponent: i64,
}

impl Magnitude {
    fn new(digits: Vec<u8>, exponent: i64) -> Self {
        Self::rounded(digits, exponent, NANO)
    }

    fn rounded(mut digits: Vec<u8>, mut exponent: i64, finest: i64) -> Self {
        if exponent < finest {
            let kept = digits.len().saturating_sub((finest - exponent) as usize);
            let rounds_up = digits.drain(kept..).any(|digit| digit != 0);
            multiply_add(&mut digits, 1, rounds_up.into());
            exponent = finest;
        }
        while digits.pop_if(|digit| *digit == 0).is_some() {
            exponent += 1;
        }
        Self {
            digits: digits.into_iter().skip_while(|digit| *digit == 0).collect(),
            exponent,
        }
    }

    fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    fn compare(&self, other: &Self) -> Ordering {
        let order =
            |size: &Self| (!size.is_zero()).then(|| size.digits.len() as i64 + size.exponent);
        order(self)
            .cmp(&order(other))
            .then_with(|| self.digits.cmp(&other.digits))
    }

    fn to_integer(&self) -> Option<u64> {
        let scale = 10_u64.checked_pow(self.exponent.try_into().ok()?)?;
        let append = |sum: u64, digit: &u8| sum.checked_mul(10)?.checked_add((*digit).into());
        self.digits.iter().try_fold(0, append)?.checked_mul(scale)
    }
}

fn multiply_add(digits: &mut Vec<u8>, factor: u128, mut carry: u128) {
    for digit in digits.iter_mut().rev() {
        carry += u128::from(*digit) * factor;
        *digit = (carry % 10) as u8;
        carry /= 10;
    }
    while carry > 0 {
        digits.insert(0, (carry % 10) as u8);
        carry /= 10;
    }
}
