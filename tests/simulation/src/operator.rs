//! The sidecars, and the calls that the operator's replicas make to them.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use applyd_api::v1::patch_request::Patch;
use applyd_api::v1::{
    ApplyRequest, FinalizeRequest, ObjectRef, PatchRequest, PreviousSet, Prune, apply_response,
    finalize_response,
};
use applyd_engine::Queued;
use applyd_engine::{Engine, Settings};
use futures::{FutureExt, future};
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::actors::{self, CLEAN_UP, FORMER_MANAGER, OWNER, RIVAL};
use crate::api::{GROUP_VERSION, Object};
use crate::invariants::{self, events};
use crate::model::{Call, Ending, Purpose, View};
use crate::network::{CALL, Link};
use crate::options::SetName;
use crate::scenario::{CleanUp, pick};
use crate::world::{Shared, World};
use crate::{clock, former_operator, listener};

const WAIT: Duration = Duration::from_secs(5);

pub struct Sidecar {
    engine: Engine,
    link: Link,
    calls: Vec<(usize, JoinHandle<()>)>,
    listener: Option<JoinHandle<()>>,
}

impl Sidecar {
    pub fn start(shared: &Shared, world: &mut World, index: usize) -> Self {
        let link = Link::new(shared.clone(), index);
        let settings = Settings {
            clock: clock::now,
            proof_capacity: 16,
            watch_memory: world.scenario.watch.map_or(1, |it| it.memory),
            ..Settings::default()
        };

        let engine = Engine::new(link.client(), settings);
        Self {
            listener: listener::start(shared, world, engine.clone(), index),
            engine,
            link,
            calls: Vec::new(),
        }
    }
}

/// Replaces a sidecar. What it has sent is still on its way.
pub fn kill(shared: &Shared, world: &mut World, index: usize) {
    world.note(format_args!("sidecar {index} is killed"));

    let successor = Sidecar::start(shared, world, index);
    let victim = std::mem::replace(&mut world.sidecars[index], successor);
    victim.link.cut();
    victim.listener.iter().for_each(JoinHandle::abort);

    for (id, task) in victim.calls {
        task.abort();
        end(world, id, Ending::Cut);
    }
}

/// Closes the sidecar's Watch, if it has one, and opens another.
pub fn listen(shared: &Shared, world: &mut World, index: usize) {
    let Some(listener) = world.sidecars[index].listener.take() else {
        return;
    };
    listener.abort();
    world.note(format_args!("the Watch of sidecar {index} is closed"));

    let engine = world.sidecars[index].engine.clone();
    world.sidecars[index].listener = listener::start(shared, world, engine, index);
}

/// The caller hangs up. The sidecar goes on with what it must finish.
pub fn cancel_latest(world: &mut World) {
    let calls = world.sidecars.iter().flat_map(|it| &it.calls);
    let running = calls.filter(|(id, _)| world.model.calls[*id].ended.is_none());

    if let Some((id, task)) = running.max_by_key(|(id, _)| id) {
        task.abort();
        end(world, *id, Ending::Cut);
    }
}

/// Starts a call on any sidecar, or on the leader's.
pub fn start(shared: &Shared, world: &mut World, purpose: Purpose, view: View) {
    let id = world.model.calls.len();
    let any = world.rng.usize(..world.sidecars.len());
    let index = world.leader.unwrap_or(any);
    let waits = world.scenario.waits && (world.is_calm || world.rng.u8(..4) > 0);
    let limit = match world.is_calm {
        true => 120,
        false => pick(&mut world.rng, &[2, 20, 120, 120]),
    };

    let wait = if waits { " wait" } else { "" };
    let renamed = if world.model.set == SetName::FIRST {
        ""
    } else {
        " renamed"
    };
    world.note(format_args!(
        "call {id} on sidecar {index}: {purpose:?} shop{} generation {} {}{wait}{renamed}, within {limit} s",
        view.owner, view.generation, view.intent
    ));
    let started = world.model.tick();
    let missed = world.sidecars[index].link.feeds.first_missed(&world.model);
    world.model.calls.push(Call {
        purpose,
        view,
        set: world.model.set,
        waits,
        sidecar: index,
        started,
        as_of: missed.unwrap_or(started),
        requests: 0,
        is_to_be_repeated: false,
        ended: None,
        first_write: None,
        first_sent: None,
        applied: Default::default(),
        waiting: Default::default(),
        seen_to_succeed: Default::default(),
        is_disturbed: limit < 120,
    });

    let request = request(world, id);
    let sidecar = &mut world.sidecars[index];
    let deadline = Instant::now() + Duration::from_secs(limit);
    let call = make(
        shared.clone(),
        sidecar.engine.clone(),
        id,
        request,
        deadline,
    );

    let shared = shared.clone();
    let task = async move {
        let outcome = AssertUnwindSafe(call).catch_unwind().await;
        let world = &mut *shared.lock();

        match outcome {
            Ok(ending) => end(world, id, ending),
            Err(_) => world.judge(invariants::panicked()),
        }
    };
    let task = tokio::spawn(CALL.scope(id, Box::pin(task)));
    sidecar.calls.push((id, task));
}

enum Request {
    Apply(Box<ApplyRequest>),
    Finalize(FinalizeRequest),
    Patch(PatchRequest),
}

fn shop(name: &str, uid: &str) -> Option<ObjectRef> {
    Some(ObjectRef {
        api_version: GROUP_VERSION.to_owned(),
        kind: "Shop".to_owned(),
        namespace: "default".to_owned(),
        name: name.to_owned(),
        uid: uid.to_owned(),
        ..ObjectRef::default()
    })
}

fn request(world: &World, id: usize) -> Request {
    let (scenario, call) = (&world.scenario, &world.model.calls[id]);
    let (intent, options) = (&call.view.intent, &world.model.options);
    let owner = shop(OWNER, &world.model.owner_of(call).uid);
    let finalizer = match scenario.clean_up {
        CleanUp::FinalizeOnDemand => CLEAN_UP.to_owned(),
        _ => String::new(),
    };

    let mut apply = ApplyRequest {
        manifests: intent.manifests(id, options),
        field_manager: call.set.manager.to_owned(),
        force: scenario.forces,
        ..ApplyRequest::default()
    };

    match call.purpose {
        Purpose::Append => {
            let patch = json!([{"op": "add", "path": "/spec/calls/-", "value": id}]);
            Request::Patch(PatchRequest {
                object: shop(RIVAL, ""),
                patch: Some(Patch::JsonPatch(patch.to_string())),
                field_manager: call.set.manager.to_owned(),
                ..PatchRequest::default()
            })
        }
        Purpose::Capture => {
            apply.owner = shop(RIVAL, world.model.objects[RIVAL].uid());
            Request::Apply(Box::new(apply))
        }
        Purpose::CleanUp if scenario.clean_up.calls_finalize() => {
            Request::Finalize(FinalizeRequest {
                owner,
                field_manager: call.set.manager.to_owned(),
                allow_data_loss: intent.allow_data_loss,
                finalizer,
                ..FinalizeRequest::default()
            })
        }
        Purpose::Reconcile | Purpose::CleanUp => {
            apply.owner = owner;
            apply.prune = Some(Prune {
                enabled: true,
                allow_empty: call.purpose == Purpose::CleanUp,
                allow_data_loss: intent.allow_data_loss,
                set_name: call.set.name.to_owned(),
                previous: Vec::from_iter(previous(call.set)),
                when_ready: options.when_ready,
                blockers_first: options.blockers_first,
            });
            apply.finalizer = finalizer;
            apply.take_over = former_operator::take_over(&scenario.inherited);
            apply.helm_hooks = options.helm_hooks;
            if scenario.sends_generation {
                apply.owner_generation = call.view.generation;
            }
            if scenario.migrates {
                apply.adopt = !options.adopts_one;
                apply.migrate_from = vec![FORMER_MANAGER.to_owned()];
            }
            if call.waits {
                apply.wait = WAIT.try_into().ok();
            }
            Request::Apply(Box::new(apply))
        }
    }
}

fn previous(set: SetName) -> Option<PreviousSet> {
    (set != SetName::FIRST).then(|| PreviousSet {
        field_manager: SetName::FIRST.manager.to_owned(),
        set_name: SetName::FIRST.name.to_owned(),
    })
}

/// Makes the call, and has each event judged as it arrives.
async fn make(
    shared: Shared,
    engine: Engine,
    id: usize,
    request: Request,
    deadline: Instant,
) -> Ending {
    let mut is_ready = false;
    let mut take = |event| {
        let world = &mut *shared.lock();

        let verdict = match event {
            apply_response::Event::Result(result) => events::result(world, id, &result),
            apply_response::Event::Progress(progress) => events::progress(world, id, &progress),
            apply_response::Event::Summary(summary) => {
                is_ready = summary.ready;
                world.model.calls[id].is_to_be_repeated = summary.retry_after.is_some();
                events::summary(world, id, &summary)
            }
            _ => Ok(()),
        };
        world.judge(verdict);
    };

    let outcome = match request {
        Request::Patch(request) => engine.patch(request, deadline).await.map(drop),
        Request::Apply(request) => {
            let (sender, mut receiver) = mpsc::channel(64);
            let call = engine.apply(*request, deadline, sender);
            let read = async {
                while let Some(Queued {
                    event: response, ..
                }) = receiver.recv().await
                {
                    response.event.map(&mut take);
                }
            };
            future::join(call, read).await.0
        }
        Request::Finalize(request) => {
            let (sender, mut receiver) = mpsc::channel(64);
            let call = engine.finalize(request, deadline, sender);
            let read = async {
                while let Some(Queued {
                    event: response, ..
                }) = receiver.recv().await
                {
                    response.event.map(as_of_apply).map(&mut take);
                }
            };
            future::join(call, read).await.0
        }
    };

    match outcome {
        Ok(()) => Ending::Succeeded { is_ready },
        Err(error) => Ending::Failed(error),
    }
}

fn as_of_apply(event: finalize_response::Event) -> apply_response::Event {
    match event {
        finalize_response::Event::Plan(it) => apply_response::Event::Plan(it),
        finalize_response::Event::Result(it) => apply_response::Event::Result(it),
        finalize_response::Event::Summary(it) => apply_response::Event::Summary(it),
    }
}

fn end(world: &mut World, id: usize, ending: Ending) {
    if world.model.calls[id].ended.is_some() {
        return;
    }

    match &ending {
        Ending::Failed(it) => {
            world.note(format_args!("call {id}: {:?}: {}", it.kind(), it.message))
        }
        ending => world.note(format_args!("call {id}: {ending:?}")),
    }
    let verdict = events::ending(&world.model, id, &ending);
    world.judge(verdict);

    let is_ready = ending == Ending::Succeeded { is_ready: true };
    let step = world.model.tick();
    let call = &mut world.model.calls[id];
    call.ended = Some((step, ending));

    if is_ready && call.purpose == Purpose::CleanUp && world.scenario.clean_up.has_own_finalizer() {
        let owner = call.view.owner;
        actors::remove_finalizer(world, owner);
    }
}
