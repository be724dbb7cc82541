//! What people, operators and other programs do while the faults last.

use serde_json::{Value, json};

use crate::api::{GROUP_VERSION, Object, SET_LABEL};
use crate::controllers::MOST_REPLICAS;
use crate::intent::Intent;
use crate::member::Member;
use crate::model::{Owner, Policy, Purpose, View};
use crate::scenario::{CleanUp, pick};
use crate::world::{Shared, World};
use crate::{former_operator, operator};

const SHOPS: &str = "/apis/example.com/v1/namespaces/default/shops";
pub const OWNER: &str = "shop";
/// A second owner, which also holds the list that is appended to.
pub const RIVAL: &str = "blog";
/// The manager that the operator migrates from.
pub const FORMER_MANAGER: &str = "helm";
/// On an object that a stranger made under a member's name.
pub const STRANGERS: &str = "stranger";

pub const CLEAN_UP: &str = "example.com/clean-up";
const HOLD: &str = "example.com/hold";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Reconcile,
    ChangeIntent,
    ReconcileStale,
    /// Or make it again, if it is gone.
    DeleteOwner,
    Kill,
    Cancel,
    Edit,
    /// Change a kept value: scale the workloads, or rotate the password.
    Scale,
    DeleteMember,
    /// Put a stranger's object in a member's place, or take it away again.
    Squat,
    /// Put a finalizer on a member, or take it off again.
    Hold,
    Capture,
    Append,
    /// Upgrade the operator to a release that has another name for its set.
    Rename,
    /// Take the set's label off a member.
    Unlabel,
    /// Close a Watch, and open it again.
    Reopen,
}

impl Action {
    /// With their weights.
    pub const OPTIONAL: [Self; 13] = [
        Self::ReconcileStale,
        Self::ReconcileStale,
        Self::DeleteOwner,
        Self::DeleteOwner,
        Self::Kill,
        Self::Cancel,
        Self::Edit,
        Self::Scale,
        Self::DeleteMember,
        Self::Squat,
        Self::Hold,
        Self::Capture,
        Self::Append,
    ];
}

pub fn set_up(world: &mut World) {
    create_owner(world);
    former_operator::leave_objects(world);

    let actions = &world.scenario.actions;
    if actions.contains(&Action::Capture) || actions.contains(&Action::Append) {
        world.write("user", "POST", SHOPS, shop(RIVAL));
    }

    if world.scenario.migrates {
        let mut widget = Member::Widget.object("old", 7);
        widget["spec"]["legacy"] = true.into();
        world.write(FORMER_MANAGER, "POST", Member::Widget.collection(), widget);
    }
}

pub fn act(shared: &Shared) {
    let world = &mut *shared.lock();

    let action = match world.rng.u8(..10) {
        0..2 => Action::Reconcile,
        2..5 => Action::ChangeIntent,
        _ if world.scenario.actions.is_empty() => Action::ChangeIntent,
        _ => pick(&mut world.rng, &world.scenario.actions),
    };
    let member = pick(&mut world.rng, &world.scenario.members);

    match action {
        Action::Reconcile => reconcile(shared, world, 0),
        Action::ReconcileStale => {
            let lag = world.rng.usize(1..=3);
            reconcile(shared, world, lag);
        }
        Action::ChangeIntent => {
            change_intent(world);
            reconcile(shared, world, 0);
        }
        Action::DeleteOwner => {
            delete_owner(world);
            if world.rng.bool() {
                reconcile(shared, world, 0);
            }
        }
        Action::Kill => {
            let sidecar = world.rng.usize(..world.sidecars.len());
            operator::kill(shared, world, sidecar);
        }
        Action::Cancel => operator::cancel_latest(world),
        Action::Edit => edit(world, member),
        Action::Scale => scale(world),
        Action::DeleteMember => delete(world, "user", member),
        Action::Unlabel => unlabel(world, member),
        Action::Reopen => {
            let sidecar = world.rng.usize(..world.sidecars.len());
            operator::listen(shared, world, sidecar);
        }
        Action::Squat => squat(world, member),
        Action::Hold => hold(world, member),
        Action::Capture => capture(shared, world),
        Action::Rename => {
            world.model.set = world.model.options.renamed.unwrap_or_default();
            for sidecar in 0..world.sidecars.len() {
                operator::listen(shared, world, sidecar);
            }
            if world.rng.bool() {
                change_intent(world);
            }
            reconcile(shared, world, 0);
        }
        Action::Append => {
            if world.model.objects.contains_key(RIVAL) {
                let view = world.model.latest_view().clone();
                operator::start(shared, world, Purpose::Append, view);
            }
        }
    }
}

/// Everyone takes back what would stand in the operator's way for good.
pub fn withdraw(world: &mut World) {
    // The Widget may be gone, and then it has no status to write.
    if world.model.latest_view().intent.writes_status {
        change_intent(world);
    }

    for member in Member::ALL {
        if is_held(world, member) {
            hold(world, member);
        }
        if is_squatted(world, member) {
            delete(world, STRANGERS, member);
        }
        former_operator::remove_if_orphaned(world, member);
        // A Job that has failed stays until someone asks for another try.
        if world
            .model
            .live(member)
            .is_some_and(|it| it.has_condition("Failed"))
        {
            delete(world, "user", member);
        }
    }
}

/// With a cache that is `lag` states behind.
pub fn reconcile(shared: &Shared, world: &mut World, lag: usize) {
    let views = &world.model.views;
    let view = views[views.len().saturating_sub(lag + 1)].clone();

    if !view.is_terminating {
        operator::start(shared, world, Purpose::Reconcile, view);
    } else if world.scenario.clean_up != CleanUp::Nothing {
        operator::start(shared, world, Purpose::CleanUp, view);
    } else {
        // Without a finalizer, an operator may well not look at that.
        let is_last_alive = |it: &&View| it.owner == view.owner && !it.is_terminating;
        if let Some(view) = views.iter().rfind(is_last_alive).cloned() {
            operator::start(shared, world, Purpose::Reconcile, view);
        }
    }
}

pub fn remove_finalizer(world: &mut World, owner: usize) {
    let Some(shop) = world.model.objects.get(OWNER) else {
        return;
    };
    if shop.uid() != world.model.owners[owner].uid {
        return;
    }

    let patch = without_finalizer(shop, CLEAN_UP);
    world.write("operator", "PATCH", &format!("{SHOPS}/{OWNER}"), patch);
}

fn shop(name: &str) -> Value {
    json!({
        "apiVersion": GROUP_VERSION, "kind": "Shop",
        "metadata": {"name": name}, "spec": {"calls": []},
    })
}

fn create_owner(world: &mut World) {
    let mut shop = shop(OWNER);
    if world.scenario.clean_up.has_own_finalizer() {
        shop["metadata"]["finalizers"] = json!([CLEAN_UP]);
    }
    world.write("user", "POST", SHOPS, shop);

    world.model.owners.push(Owner {
        uid: world.model.objects[OWNER].uid().to_owned(),
        deleted: None,
    });
    let intent = world.scenario.first_intent(&mut world.rng);
    publish(world, intent);
}

fn change_intent(world: &mut World) {
    if !world.model.objects.contains_key(OWNER) {
        return create_owner(world);
    }
    let view = world.model.latest_view();
    if view.is_terminating {
        return;
    }

    // A change that is taken back wants again what may just be being deleted.
    let intent = match world.model.views.iter().nth_back(1) {
        Some(before) if !world.is_calm && !before.is_terminating && world.rng.u8(..4) == 0 => {
            before.intent.clone()
        }
        _ => world.scenario.next_intent(&view.intent, &mut world.rng),
    };
    let patch = json!({"spec": {"after": view.generation}});
    world.write("user", "PATCH", &format!("{SHOPS}/{OWNER}"), patch);
    publish(world, intent);
}

fn publish(world: &mut World, mut intent: Intent) {
    let sizes = world.model.views.iter().map(|it| it.intent.size);
    intent.size = sizes.fold(intent.size, u32::max);

    world.model.views.push(View {
        owner: world.model.owners.len() - 1,
        generation: world.model.objects[OWNER].generation(),
        intent,
        is_terminating: false,
    });
}

fn delete_owner(world: &mut World) {
    if !world.model.objects.contains_key(OWNER) {
        return create_owner(world);
    }
    let view = world.model.latest_view().clone();
    if view.is_terminating {
        return;
    }

    let policies = [Policy::Background, Policy::Foreground, Policy::Orphan];
    let policy = pick(&mut world.rng, &policies);
    world.note(format_args!("shop{} is deleted: {policy:?}", view.owner));
    world.model.owners[view.owner].deleted = Some((policy, world.model.tick()));

    let options = json!({"propagationPolicy": format!("{policy:?}")});
    world.write("user", "DELETE", &format!("{SHOPS}/{OWNER}"), options);
    world.model.views.push(View {
        generation: view.generation + 1,
        intent: Intent {
            allow_data_loss: view.intent.allow_data_loss,
            ..Intent::default()
        },
        is_terminating: true,
        ..view
    });
}

/// One of the operator's fields is changed only if it would take it back.
fn edit(world: &mut World, member: Member) {
    if world.model.live(member).is_none() {
        return;
    }

    let patch = match member {
        Member::Blue | Member::Far if world.scenario.forces => json!({"data": {"value": "edit"}}),
        Member::Widget if world.scenario.migrates => {
            let patch = json!({"spec": {"legacy": true}});
            return world.write(FORMER_MANAGER, "PATCH", &member.uri(), patch);
        }
        _ => json!({"metadata": {"annotations": {"edited": world.model.step.to_string()}}}),
    };
    world.write("editor", "PATCH", &member.uri(), patch);
}

fn unlabel(world: &mut World, member: Member) {
    // With its one field edited too, nothing would show that it is the operator's.
    let is_editable = matches!(member, Member::Blue | Member::Far) && world.scenario.forces;
    // Nothing would prune one that is in another's way.
    if is_editable || member.rival().is_some() {
        return;
    }

    if world
        .model
        .live(member)
        .is_some_and(|it| it.label(SET_LABEL).is_some())
    {
        let patch = json!({"metadata": {"labels": {SET_LABEL: null}}});
        world.write("editor", "PATCH", &member.uri(), patch);
    }
}

fn scale(world: &mut World) {
    let number = world.rng.u32(100..1000);

    if world.model.live(Member::Widget).is_some() {
        let patch = json!({"spec": {"replicas": number}});
        world.write("scaler", "PATCH", &Member::Widget.uri(), patch);
    }
    // What is on its way out, or may yet give way to a record, keeps no change.
    let database = world.model.live(Member::Database);
    if database.is_some_and(|it| !it.is_terminating() && !it.is_provisional()) {
        let patch = json!({"spec": {"replicas": world.rng.u64(1..=MOST_REPLICAS)}});
        world.write("scaler", "PATCH", &Member::Database.uri(), patch);
    }
    if world.model.live(Member::Login).is_some() && !world.scenario.recreates {
        let patch = json!({"data": {"password": format!("r{number}")}});
        world.write("rotator", "PATCH", &Member::Login.uri(), patch);
    }
}

fn delete(world: &mut World, who: &'static str, member: Member) {
    // The rival must find the retained object, or it would make its own.
    let is_coveted = member == Member::Login && world.scenario.actions.contains(&Action::Capture);

    if world.model.live(member).is_some() && !is_coveted {
        world.write(who, "DELETE", &member.uri(), json!({}));
    }
}

fn is_squatted(world: &World, member: Member) -> bool {
    let live = world.model.live(member);
    live.is_some_and(|it| it.label(STRANGERS).is_some())
}

fn squat(world: &mut World, member: Member) {
    // With adopt, the operator asks for whatever has the name.
    let adopts_all = world.scenario.migrates && !world.model.options.adopts_one;
    if adopts_all || member.kept_field().is_some() || member.rival().is_some() {
        return;
    }

    let was_squatted = is_squatted(world, member);
    delete(world, STRANGERS, member);

    if !was_squatted && world.model.live(member).is_none() {
        let mut object = member.object("val0", 0);
        object["metadata"]["labels"] = json!({STRANGERS: "true"});
        world.write(STRANGERS, "POST", member.collection(), object);
    }
}

fn is_held(world: &World, member: Member) -> bool {
    let live = world.model.live(member);
    live.is_some_and(|it| it.has_finalizer(HOLD))
}

fn hold(world: &mut World, member: Member) {
    let Some(live) = world.model.live(member) else {
        return;
    };

    let patch = if is_held(world, member) {
        without_finalizer(live, HOLD)
    } else if live.is_terminating() {
        return;
    } else {
        let finalizers = [live.items("/metadata/finalizers"), &[HOLD.into()]].concat();
        json!({"metadata": {"finalizers": finalizers}})
    };
    world.write("holder", "PATCH", &member.uri(), patch);
}

fn without_finalizer(object: &Value, finalizer: &str) -> Value {
    let mut finalizers = object.items("/metadata/finalizers").to_vec();
    finalizers.retain(|it| it != finalizer);

    json!({"metadata": {"finalizers": finalizers}})
}

/// The rival applies a retained object without `retain`, or else is deleted.
fn capture(shared: &Shared, world: &mut World) {
    let mut view = world.model.latest_view().clone();
    view.intent.members.retain(|it, _| *it == Member::Login);
    view.intent.writes_status = false;

    let is_possible = world.scenario.retains_login
        && !world.scenario.recreates
        && world.model.live(Member::Login).is_some()
        && world.model.objects.contains_key(RIVAL);
    let (Some(wish), true) = (view.intent.members.get_mut(&Member::Login), is_possible) else {
        return;
    };

    if world.rng.u8(..3) == 0 {
        world.write("user", "DELETE", &format!("{SHOPS}/{RIVAL}"), json!({}));
    } else {
        wish.retain = false;
        operator::start(shared, world, Purpose::Capture, view);
    }
}
