//! What applyd remembers in order to skip applies that would change nothing.
//!
//! A first apply is not always a fixed point: a webhook may act on creation
//! only. So only an apply that the server has shown to be a no-op is a proof,
//! and only for the very object that it was shown on. Nothing in an object
//! reveals a change of admission, schemas or RBAC; the age limit bounds how
//! long those go unnoticed.

mod proof;
mod recall;
mod request;
mod sets;
mod store;

pub use proof::{NoOp, Proof};
pub use recall::Recall;
pub use sets::Census;
pub use store::Memory;
