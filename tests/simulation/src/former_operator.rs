//! The operator that was there before, and did not use applyd.

use applyd_api::v1::TakeOver;
use serde_json::{Value, json};

use crate::actors::OWNER;
use crate::api::{GROUP_VERSION, Object, SET_LABEL};
use crate::invariants::inventory::group_kind;
use crate::member::Member;
use crate::model::{Author, Model};
use crate::world::World;

const MANAGER: &str = "kopf";

pub fn leave_objects(world: &mut World) {
    let reference = json!({
        "apiVersion": GROUP_VERSION, "kind": "Shop", "name": OWNER,
        "uid": world.model.objects[OWNER].uid(), "controller": true,
    });

    for member in world.scenario.inherited.clone() {
        let mut object = member.object("val0", 999);
        object["metadata"]["ownerReferences"] = json!([reference]);
        if member == Member::Widget {
            object["spec"]["legacy"] = true.into();
        }
        world.write(MANAGER, "POST", member.collection(), object);
    }
}

/// It does not name Secrets, so the Login is never to go as a leftover.
pub fn take_over(inherited: &[Member]) -> Option<TakeOver> {
    let prunable = inherited.iter().filter(|it| **it != Member::Login);

    (!inherited.is_empty()).then(|| TakeOver {
        managers: vec![MANAGER.to_owned()],
        kinds: prunable.map(|it| group_kind(&it.object("", 0))).collect(),
    })
}

/// Whether it made `object`, and no call has yet made that a member or retained it.
pub fn is_unclaimed(object: &Value, model: &Model) -> bool {
    let is_claimed = |it: &Value| {
        it.label(SET_LABEL).is_some() || it.annotation("applyd.io/retained-by").is_some()
    };
    let changes = model.changes.iter();
    let mut own = changes.filter(|it| it.object().uid() == object.uid());

    own.next()
        .is_some_and(|it| it.author == Author::Other(MANAGER))
        && !own.any(|it| is_claimed(it.object()))
}

/// Without its reference, nothing shows that the next owner may have it.
pub fn remove_if_orphaned(world: &mut World, member: Member) {
    let live = world.model.live(member);
    let has_lost_owner = world.model.owners[0].deleted.is_some();

    if has_lost_owner && live.is_some_and(|it| is_unclaimed(it, &world.model)) {
        world.write("user", "DELETE", &member.uri(), json!({}));
    }
}
