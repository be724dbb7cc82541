//! Built-in objects pass through Go structs on their way into the real server, which drops some
//! zero values, adds others and respells quantities. This module describes those structs.

mod decode;
mod field_path;
mod protobuf;
mod types;
mod visit;
mod wire;

pub use decode::{Decoder, Overflow};
pub use protobuf::read_protobuf;
pub use types::{GoType, Struct, Types, is_empty};
