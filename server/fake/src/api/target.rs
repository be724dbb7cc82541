//! What a request is about, and who has sent it.

use super::reply::Form;
use super::table::Table;
use crate::access::User;
use crate::catalog::Resource;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::warnings::Warnings;

/// The objects that a request is about.
pub struct Target<'a> {
    pub resource: &'a Resource,
    /// Its name is empty for a collection, and so is its namespace for one that spans them.
    pub key: Key,
    pub part: Part,
    pub form: Form,
    /// Set if a read is to be answered with one.
    pub table: Option<Table>,
    pub user: &'a User,
    pub warnings: &'a Warnings,
}
