//! Protobuf's wire format, without a schema.

/// It is not what its type says.
#[derive(Debug)]
pub struct Malformed;

/// One occurrence of a field.
#[derive(Clone, Copy)]
pub enum Wire<'a> {
    Varint(u64),
    Fixed64(u64),
    Bytes(&'a [u8]),
}

impl<'a> Wire<'a> {
    pub fn bytes(self) -> Result<&'a [u8], Malformed> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            _ => Err(Malformed),
        }
    }

    pub fn text(self) -> Result<String, Malformed> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    pub fn integer(self) -> Result<i64, Malformed> {
        match self {
            Self::Varint(bits) => Ok(bits.cast_signed()),
            _ => Err(Malformed),
        }
    }

    /// Its fields with their numbers, in the order in which they were written.
    pub fn message(self) -> impl Iterator<Item = Result<(u64, Wire<'a>), Malformed>> {
        let mut rest = Some(self.bytes());

        std::iter::from_fn(move || match rest.take()? {
            Ok([]) => None,
            Ok(mut bytes) => Some(field(&mut bytes).inspect(|_| rest = Some(Ok(bytes)))),
            Err(error) => Some(Err(error)),
        })
    }

    /// The last occurrence of each of a message's first fields, from number 1.
    pub fn first_fields<const N: usize>(self) -> Result<[Option<Self>; N], Malformed> {
        let mut fields = [None; N];

        for field in self.message() {
            let (number, wire) = field?;
            let index = usize::try_from(number)
                .ok()
                .and_then(|it| it.checked_sub(1));
            if let Some(slot) = index.and_then(|it| fields.get_mut(it)) {
                *slot = Some(wire);
            }
        }
        Ok(fields)
    }
}

/// Kubernetes has no groups, and no field of 32 fixed bits.
fn field<'a>(bytes: &mut &'a [u8]) -> Result<(u64, Wire<'a>), Malformed> {
    let key = varint(bytes)?;

    let wire = match key & 7 {
        0 => Wire::Varint(varint(bytes)?),
        1 => {
            let fixed = bytes.split_off(..8).and_then(|it| it.try_into().ok());
            Wire::Fixed64(u64::from_le_bytes(fixed.ok_or(Malformed)?))
        }
        2 => {
            let length = usize::try_from(varint(bytes)?).map_err(|_| Malformed)?;
            Wire::Bytes(bytes.split_off(..length).ok_or(Malformed)?)
        }
        _ => return Err(Malformed),
    };
    Ok((key >> 3, wire))
}

fn varint(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let mut value = 0;

    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first().ok_or(Malformed)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(value);
        }
    }
    Err(Malformed)
}
