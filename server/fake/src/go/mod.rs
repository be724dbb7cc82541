//! Built-in objects pass through Go structs on their way into the real server, which drops some
//! zero values, adds others and respells quantities. This module describes those structs.

mod decode;
mod field_path;
mod types;
mod visit;

pub use decode::{Decoder, Overflow};
pub use types::{GoType, Struct, Types, is_empty};
