//! Text to Kubernetes objects, read as kubectl reads it, and objects back to text.
//!
//! ```
//! use applyd_manifest::{Limits, Reader};
//!
//! let text = "kind: List\nitems:\n- {kind: Pod, mode: 0644}\n";
//! let documents = Reader::new(Limits::default()).objects(text)?;
//! assert_eq!((documents[0].line, &documents[0].object["mode"]), (3, &420.into()));
//! # Ok::<(), applyd_manifest::Error>(())
//! ```

mod body;
mod comparison;
mod emit;
mod error;
mod hint;
mod json;
mod limits;
mod list;
mod number;
mod parsed;
mod reader;
mod scalar;
mod stream;
mod weight;
mod yaml;

pub use body::apply_body;
pub use comparison::{closest_name, diff_lines};
pub use emit::to_yaml;
pub use error::{Error, ErrorKind};
pub use limits::Limits;
pub use reader::{Document, Reader, decode_file, read_value};
pub use weight::{weight, weight_of_json};
