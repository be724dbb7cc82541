//! Deletes that may be on their way. Each is announced in the lease first. A later call that
//! wants the object moves its resourceVersion, which the delete has as a precondition.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{FENCE_LABEL, Tenure};
use crate::address::Address;
use crate::applyset::PARENT_MANAGER;
use crate::lease::short_uid;
use crate::live::Live;
use crate::object::Object;
use crate::write::{self, PatchType};

impl Tenure {
    /// Whether a delete of this member may be on its way.
    pub fn is_announced(&self, member: &Value) -> bool {
        self.ours.deleting.contains(&short_uid(member))
    }

    /// Whether the lease names any member, as announced or as refused.
    pub fn has_announcements(&self) -> bool {
        !self.ours.deleting.is_empty() || !self.ours.refused.is_empty()
    }

    /// Makes the next lease announce a delete.
    pub fn announce(&mut self, member: &Value) {
        self.ours.deleting.insert(short_uid(member));
    }

    /// For a member that is gone, or that no earlier delete can hit any more.
    pub fn withdraw(&mut self, member: &Value) {
        self.ours.deleting.remove(&short_uid(member));
        self.ours.refused.remove(&short_uid(member));
    }

    /// Takes note that our delete of a member was refused. An earlier call's
    /// may still be on its way.
    pub fn note_refusal(&mut self, member: &Value) {
        let uid = short_uid(member);

        if !self.found.deleting.contains(&uid) {
            self.ours.deleting.remove(&uid);
        }
        self.ours.refused.insert(uid);
    }

    /// Whether the last delete of this member was refused.
    pub fn was_refused(&self, member: &Value) -> bool {
        self.ours.refused.contains(&short_uid(member))
    }

    /// Withdraws the announcements of all but these members.
    pub fn withdraw_all_but<'a>(&mut self, members: impl IntoIterator<Item = &'a Live>) {
        let present: BTreeSet<String> = members.into_iter().map(|it| short_uid(it)).collect();
        self.ours.deleting.retain(|uid| present.contains(uid));
        self.ours.refused.retain(|uid| present.contains(uid));
    }

    /// Two patches that move a member's resourceVersion and leave it as it was.
    pub fn fence_off(&self, address: &Address, member: &Live) -> [write::Patch; 2] {
        // Landing late, the first would leave its label for good.
        let add = json!({
            "uid": member.uid(),
            "resourceVersion": member.resource_version(),
            "labels": {FENCE_LABEL: self.ours.holder},
        });
        let remove = json!({"uid": member.uid(), "labels": {FENCE_LABEL: null}});

        [add, remove].map(|metadata| write::Patch {
            address: address.clone(),
            manager: PARENT_MANAGER.to_owned(),
            kind: PatchType::Merge,
            body: json!({"metadata": metadata}),
            dry_run: false,
        })
    }
}
