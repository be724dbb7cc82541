//! Who sends a request, and whether RBAC lets them.

pub mod escalation;
pub mod rbac;
mod right;
mod smallest_role;
pub mod token;
mod user;

pub use right::Right;
pub use smallest_role::smallest_roles;
pub use user::{ADMINISTRATOR_TOKEN, Credentials, Door, OPERATOR_TOKEN, User};

use crate::cluster::Cluster;
use crate::status::Result;

impl Cluster {
    /// Refuses a user who lacks the right, and otherwise notes that it was used.
    pub fn authorize(&mut self, user: &User, right: &Right) -> Result<()> {
        if !rbac::allows(&self.store, user, right) {
            return Err(right.refusal(user));
        }

        self.activity.note_right(user, right);
        Ok(())
    }
}
