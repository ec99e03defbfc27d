//! Floating-point formats, from 4 to 128 bits.

/// What a format does with its largest exponent.
#[derive(Clone, Copy, PartialEq)]
enum NonFinite {
    /// Infinities and NaNs, as in IEEE 754.
    Ieee,
    /// No infinity; all ones is NaN.
    AllOnesNan,
    /// No infinity; negative zero is NaN.
    NegativeZeroNan,
    /// Every pattern is a number.
    Never,
}

struct Format {
    name: &'static str,
    signed: bool,
    exponent_bits: u32,
    mantissa_bits: u32,
    bias: i32,
    non_finite: NonFinite,
}

macro_rules! formats {
    ($($kind:ident $name:literal $signed:literal $exponent:literal $mantissa:literal $bias:literal $non_finite:ident,)*) => {
        /// A floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum FloatKind {
            $(#[doc = concat!("`", $name, "`")] $kind,)*
        }

        impl FloatKind {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            const fn format(self) -> Format {
                match self {
                    $(Self::$kind => Format {
                        name: $name,
                        signed: $signed,
                        exponent_bits: $exponent,
                        mantissa_bits: $mantissa,
                        bias: $bias,
                        non_finite: NonFinite::$non_finite,
                    },)*
                }
            }
        }
    };
}

formats! {
    F32 "f32" true 8 23 127 Ieee,
    F16 "f16" true 5 10 15 Ieee,
    BF16 "bf16" true 8 7 127 Ieee,
    F64 "f64" true 11 52 1023 Ieee,
    TF32 "tf32" true 8 10 127 Ieee,
    F80 "f80" true 15 63 16383 Ieee,
    F128 "f128" true 15 112 16383 Ieee,
    F8E5M2 "f8E5M2" true 5 2 15 Ieee,
    F8E4M3 "f8E4M3" true 4 3 7 Ieee,
    F8E3M4 "f8E3M4" true 3 4 3 Ieee,
    F8E4M3FN "f8E4M3FN" true 4 3 7 AllOnesNan,
    F8E5M2FNUZ "f8E5M2FNUZ" true 5 2 16 NegativeZeroNan,
    F8E4M3FNUZ "f8E4M3FNUZ" true 4 3 8 NegativeZeroNan,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" true 4 3 11 NegativeZeroNan,
    F8E8M0FNU "f8E8M0FNU" false 8 0 127 AllOnesNan,
    F8E5M3FNU "f8E5M3FNU" false 5 3 15 AllOnesNan,
    F6E2M3FN "f6E2M3FN" true 2 3 1 Never,
    F6E3M2FN "f6E3M2FN" true 3 2 3 Never,
    F4E2M1FN "f4E2M1FN" true 2 1 1 Never,
}

const fn ones(count: u32) -> u128 {
    (1 << count) - 1
}

impl FloatKind {
    /// The format that MLIR calls `name`.
    pub fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name().as_bytes() == name)
    }

    /// MLIR's name for it.
    pub const fn name(self) -> &'static str {
        self.format().name
    }

    /// Its size in bits.
    pub const fn width(self) -> u32 {
        let format = self.format();
        format.signed as u32 + format.exponent_bits + format.mantissa_bits + matches!(self, Self::F80) as u32
    }

    /// How many bits of a value are significant.
    pub const fn precision(self) -> u32 {
        self.format().mantissa_bits + 1
    }

    /// A finite value as `(negative, significand, power of two)`; otherwise the infinity or NaN.
    pub fn decompose(self, bits: u128) -> Result<(bool, u128, i32), f64> {
        let Format { signed, exponent_bits, mantissa_bits, bias, non_finite, .. } = self.format();
        let negative = signed && bits >> (self.width() - 1) & 1 == 1;
        let mantissa = bits & ones(mantissa_bits);
        // f80 stores its leading bit, between the mantissa and the exponent.
        let exponent = bits >> (mantissa_bits + u32::from(self == Self::F80)) & ones(exponent_bits);
        let is_top = exponent == ones(exponent_bits);
        match non_finite {
            NonFinite::Ieee if is_top && mantissa == 0 => Err(if negative { f64::NEG_INFINITY } else { f64::INFINITY }),
            NonFinite::Ieee if is_top => Err(f64::NAN),
            NonFinite::AllOnesNan if is_top && mantissa == ones(mantissa_bits) => Err(f64::NAN),
            NonFinite::NegativeZeroNan if negative && exponent == 0 && mantissa == 0 => Err(f64::NAN),
            _ if exponent == 0 && mantissa_bits > 0 => Ok((negative, mantissa, 1 - bias - mantissa_bits as i32)),
            _ => Ok((negative, mantissa | 1 << mantissa_bits, exponent as i32 - bias - mantissa_bits as i32)),
        }
    }

    /// The value of `bits`, rounded if the format is wider than `f64`.
    pub fn to_f64(self, bits: u128) -> f64 {
        if self == Self::F64 {
            return f64::from_bits(bits as u64);
        }
        match self.decompose(bits) {
            Ok((negative, significand, power)) => {
                let power = power.clamp(-2000, 2000);
                let magnitude = significand as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2);
                if negative { -magnitude } else { magnitude }
            }
            Err(non_finite) => non_finite,
        }
    }

    /// The bits of the nearest value, ties to even. Too large a value becomes infinity, NaN or the largest
    /// number, whichever the format has first.
    pub fn round(self, value: f64) -> u128 {
        match self {
            Self::F64 => return value.to_bits().into(),
            Self::F32 => return (value as f32).to_bits().into(),
            _ => {}
        }
        let Format { signed, exponent_bits, mantissa_bits, bias, non_finite, .. } = self.format();
        let all_ones = ones(exponent_bits + mantissa_bits);
        let infinity = ones(exponent_bits) << mantissa_bits;
        let magnitude = match Self::F64.decompose(value.to_bits().into()) {
            Ok((_, 0, _)) => 0,
            Ok((_, significand, power)) => {
                let lowest_exponent = i32::from(mantissa_bits > 0);
                let exponent = (significand.ilog2() as i32 + power + bias).max(lowest_exponent);
                let rounded = shift_rounding(significand, exponent - bias - mantissa_bits as i32 - power);
                // A carry out of the mantissa, or its missing leading bit, moves the exponent as it should.
                (((exponent as u128) << mantissa_bits) + rounded).saturating_sub(1 << mantissa_bits)
            }
            Err(_) => u128::MAX,
        };
        let sign_bit = if signed { 1 << (self.width() - 1) } else { 0 };
        let magnitude = match non_finite {
            NonFinite::Ieee if value.is_nan() => infinity | 1 << (mantissa_bits - 1),
            NonFinite::Ieee => magnitude.min(infinity),
            NonFinite::NegativeZeroNan if magnitude > all_ones => return sign_bit,
            NonFinite::NegativeZeroNan if magnitude == 0 => return 0,
            _ => magnitude.min(all_ones),
        };
        let magnitude = match (self, magnitude >> mantissa_bits) {
            (Self::F80, exponent @ 1..) => exponent << 64 | 1 << 63 | magnitude & ones(63),
            _ => magnitude,
        };
        if value.is_sign_negative() { magnitude | sign_bit } else { magnitude }
    }
}

/// `value / 2^shift`, to the nearest integer, ties to even.
fn shift_rounding(value: u128, shift: i32) -> u128 {
    match shift {
        ..=0 => value << -shift,
        128.. => 0,
        _ => {
            let (kept, dropped, half) = (value >> shift, value & ones(shift as u32), 1 << (shift - 1));
            kept + u128::from(dropped > half || (dropped == half && kept & 1 == 1))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FloatKind::{self, *};

    #[test]
    fn every_number_of_a_small_format_rounds_to_itself() {
        for &kind in FloatKind::ALL.iter().filter(|kind| kind.width() <= 19) {
            for bits in (0..1 << kind.width()).filter(|&bits| !kind.to_f64(bits).is_nan()) {
                assert_eq!(kind.round(kind.to_f64(bits)), bits, "{}", kind.name());
            }
        }
    }

    #[test]
    fn largest_values_are_those_of_the_specifications() {
        let largest = [(F16, 65504.0), (F8E4M3FN, 448.0), (F8E5M2, 57344.0), (F8E4M3FNUZ, 240.0), (F4E2M1FN, 6.0)];
        for (kind, want) in largest {
            let values = (0..1 << kind.width()).map(|bits| kind.to_f64(bits)).filter(|value| value.is_finite());
            assert_eq!(values.fold(0.0, f64::max), want);
        }
    }

    #[test]
    fn ties_go_to_even_and_overflow_follows_the_format() {
        assert_eq!([2.5, 3.5, 5.0, 100.0].map(|value| F4E2M1FN.to_f64(F4E2M1FN.round(value))), [2.0, 4.0, 4.0, 6.0]);
        assert_eq!(F16.to_f64(F16.round(65520.0)), f64::INFINITY);
        assert!(F8E4M3FN.to_f64(F8E4M3FN.round(500.0)).is_nan());
    }

    #[test]
    fn wide_formats_hold_a_double_exactly() {
        assert_eq!(F80.round(1.0), 0x3FFF_8000_0000_0000_0000);
        for value in [0.1, -3e300, 5e-324] {
            assert_eq!([F80, F128].map(|kind| kind.to_f64(kind.round(value))), [value; 2]);
        }
    }
}
