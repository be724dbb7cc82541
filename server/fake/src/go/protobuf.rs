//! A body in protobuf, which Go's clients send for built-in kinds, as the JSON that stands for it.
//!
//! Go writes each field that is no pointer, even if it is zero. Those are left in
//! for `Decoder`, which drops them as it does from JSON.

use applyd_manifest::{Limits, read_value};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::types::{Field, GoType, Struct, Type, Types};
use super::wire::{Malformed, Wire};
use crate::clock;
use crate::limits::DEPTH_LIMIT;

const MAGIC: &[u8] = b"k8s\0";

type Read<T = Value> = Result<T, Malformed>;

/// `find` gives the struct of an apiVersion and a kind.
pub fn read_protobuf(body: &[u8], find: impl Fn(&str, &str) -> Option<GoType>) -> Read {
    let envelope = Wire::Bytes(body.strip_prefix(MAGIC).ok_or(Malformed)?);
    let [type_meta, object] = envelope.first_fields()?;
    let [api_version, kind] = type_meta.ok_or(Malformed)?.first_fields()?;
    let (api_version, kind) = (text(api_version)?, text(kind)?);

    let ty = find(&api_version, &kind).ok_or(Malformed)?;
    let reader = Reader {
        types: ty.types,
        depth: 0,
    };
    let mut object = reader.structure(ty.root, object.unwrap_or(Wire::Bytes(&[])))?;
    (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
    Ok(object)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    types: &'a Types,
    depth: usize,
}

impl Reader<'_> {
    fn structure(mut self, structure: &Struct, message: Wire) -> Read {
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            return Err(Malformed);
        }

        let mut object = Map::new();
        self.fill(&mut object, structure, &[], message)?;
        Ok(object.into())
    }

    /// A struct that JSON inlines is a message of its own. `within` leads to that.
    fn fill(
        self,
        object: &mut Map<String, Value>,
        structure: &Struct,
        within: &[u64],
        message: Wire,
    ) -> Read<()> {
        for field in message.message() {
            let (number, wire) = field?;
            let numbers = [within, &[number]].concat();
            let mut fields = structure.fields.iter();

            match fields.find(|(_, it)| it.numbers.starts_with(&numbers)) {
                Some((name, field)) if field.numbers == numbers => {
                    self.add(object.entry(name).or_insert(Value::Null), field, wire)?;
                }
                Some(_) => self.fill(object, structure, &numbers, wire)?,
                // A later client may know more fields.
                None => {}
            }
        }
        Ok(())
    }

    /// A list or a map has one occurrence for each of its items.
    fn add(self, place: &mut Value, field: &Field, wire: Wire) -> Read<()> {
        match &field.ty {
            Type::List(item) => match (self.value(item, wire)?, place) {
                (item, Value::Array(items)) => items.push(item),
                (item, place) => *place = vec![item].into(),
            },
            Type::Map(item) => {
                let [key, value] = wire.first_fields()?;
                place[text(key)?] = value.map_or(Ok(Value::Null), |it| self.value(item, it))?;
            }
            // A struct without fields, such as a CRD's status subresource.
            Type::Raw if field.pointer && wire.bytes()?.is_empty() => *place = Map::new().into(),
            ty => *place = self.value(ty, wire)?,
        }
        Ok(())
    }

    fn value(self, ty: &Type, wire: Wire) -> Read {
        Ok(match ty {
            Type::String => wire.text()?.into(),
            Type::Bytes => BASE64_STANDARD.encode(wire.bytes()?).into(),
            Type::Bool => (wire.integer()? != 0).into(),
            Type::Int32 => (wire.integer()? as i32).into(),
            Type::Int64 => wire.integer()?.into(),
            Type::Float => match wire {
                Wire::Fixed64(bits) => number(f64::from_bits(bits)),
                _ => return Err(Malformed),
            },
            Type::IntOrString => match wire.first_fields()? {
                [Some(Wire::Varint(1)), _, string] => text(string)?.into(),
                [_, number, _] => (integer(number)? as i32).into(),
            },
            Type::Quantity => match wire.first_fields()? {
                [Some(quantity)] => quantity.text()?.into(),
                [None] => Value::Null,
            },
            Type::Time => time(wire)?.map(clock::seconds).into(),
            Type::MicroTime => time(wire)?.map(clock::microseconds).into(),
            Type::Raw => self.raw(wire)?,
            // As the value of a map, a list is a message of its own.
            Type::List(item) => {
                let items = wire.message().map(|field| self.value(item, field?.1));
                items.collect::<Read>()?
            }
            Type::Map(_) => return Err(Malformed),
            Type::Struct(at) => {
                self.structure(self.types.structs.get(*at).ok_or(Malformed)?, wire)?
            }
            Type::StructOrRaw(at) => self.schema_or_other(&Type::Struct(*at), wire)?,
        })
    }

    /// JSON, as the bytes of the first field.
    fn raw(self, wire: Wire) -> Read {
        let [json] = wire.first_fields()?;
        let limits = Limits {
            max_depth: DEPTH_LIMIT - self.depth,
            ..Limits::default()
        };

        match text(json)?.as_str() {
            "" => Ok(Value::Null),
            json => read_value(json, limits).map_err(|_| Malformed),
        }
    }

    /// A CRD's `additionalProperties` has a flag and a schema. Its `items` has a
    /// schema, or else a list of them.
    fn schema_or_other(self, schema: &Type, wire: Wire) -> Read {
        match wire.first_fields()? {
            [Some(Wire::Varint(allows)), None] => Ok((allows != 0).into()),
            [Some(Wire::Varint(_)), Some(one)] | [Some(one), _] => self.value(schema, one),
            [None, _] => wire
                .message()
                .map(|field| self.value(schema, field?.1))
                .collect(),
        }
    }
}

fn text(field: Option<Wire>) -> Read<String> {
    field.map_or(Ok(String::new()), Wire::text)
}

fn integer(field: Option<Wire>) -> Read<i64> {
    field.map_or(Ok(0), Wire::integer)
}

/// Go writes a whole one without a fraction.
fn number(float: f64) -> Value {
    let whole = float as i64;
    if whole as f64 == float {
        whole.into()
    } else {
        float.into()
    }
}

/// None for Go's zero time, which is an empty message.
fn time(wire: Wire) -> Read<Option<Timestamp>> {
    let [Some(seconds), nanos] = wire.first_fields()? else {
        return Ok(None);
    };

    let time = Timestamp::new(seconds.integer()?, integer(nanos)? as i32);
    time.map(Some).map_err(|_| Malformed)
}
