//! One seed: a time of faults, and then a calm in which all must come right.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Builder;
use tokio::time::sleep;

use crate::actors::{self, OWNER};
use crate::invariants::{self, Verdict, Violation, convergence, drift};
use crate::network::{LONGEST_DELAY, documents};
use crate::operator::Sidecar;
use crate::trace::Trace;
use crate::world::{Shared, World};
use crate::{clock, controllers};

/// Longer than any call, with the minute in which it may finish its writes, and
/// than the time for which applyd keeps an inventory wide after a fault.
const LONGEST_CALL: Duration = Duration::from_secs(200);
/// For how long a trigger that no call has answered holds back the next.
const REMINDER: Duration = Duration::from_secs(5 * 60);
/// A clean-up takes a call for each step, and one more to see it done.
const CLEAN_UP_CALLS: usize = 8;
/// Without a wait, a roll-out takes a call for each step.
const ROLL_OUT_CALLS: usize = 12;

pub struct Outcome {
    pub violation: Option<Violation>,
    pub trace: Trace,
}

pub fn run(seed: u64) -> Outcome {
    // Making them draws random numbers, which must not be the seed's.
    documents::prepare();

    let runtime = Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .expect("a runtime starts");
    let _entered = runtime.enter();

    clock::start();
    let shared = Arc::new(Mutex::new(World::new(seed)));
    let played = catch_unwind(AssertUnwindSafe(|| runtime.block_on(play(&shared))));

    let mut world = shared.lock();
    world.judge(played.unwrap_or_else(|_| invariants::panicked()));

    // They hold the world, as it holds them.
    world.sidecars.clear();
    Outcome {
        violation: world.violation.clone(),
        trace: std::mem::take(&mut world.trace),
    }
}

async fn play(shared: &Shared) -> Verdict {
    let steps = set_up(shared);

    for _ in 0..steps {
        let pause = shared.lock().pause();
        sleep(pause).await;
        actors::act(shared);
    }

    let pause = shared.lock().pause();
    sleep(pause).await;
    calm_down(shared).await;

    if shared.lock().violation.is_some() {
        return Ok(());
    }
    if shared.lock().scenario.watch.is_some() {
        sleep(REMINDER).await;
        let world = shared.lock();
        drift::check(&world.model, world.sidecars.len())?;
    }

    if shared.lock().model.latest_view().is_terminating {
        clean_up(shared).await
    } else {
        converge(shared).await
    }
}

/// Returns how many steps the actors take.
fn set_up(shared: &Shared) -> usize {
    controllers::start(shared);

    let world = &mut *shared.lock();
    for index in 0..world.scenario.sidecars {
        let sidecar = Sidecar::start(shared, world, index);
        world.sidecars.push(sidecar);
    }
    // Most operators elect one, and the others stand by.
    if world.scenario.watch.is_some() && world.rng.u8(..3) == 0 {
        world.leader = Some(0);
    }

    actors::set_up(world);
    actors::reconcile(shared, world, 0);

    match world.scenario.roll_out {
        Some(_) => world.rng.usize(8..=18),
        None => world.rng.usize(4..=14),
    }
}

/// Stops the faults, and lets all that is under way land or end.
async fn calm_down(shared: &Shared) {
    {
        let world = &mut *shared.lock();
        world.note("faults stop");
        world.is_calm = true;
        actors::withdraw(world);
    }

    sleep(LONGEST_CALL + LONGEST_DELAY).await;
}

async fn converge(shared: &Shared) -> Verdict {
    let call = roll_out(shared).await?;
    convergence::is_as_wanted(&shared.lock().model)?;
    {
        let world = shared.lock();
        world.invariants.at_rest(&world.model)?;
    }

    if convergence::left_terminating(&shared.lock().model, call) {
        let call = repeat(shared).await;
        convergence::wrote_only_inventory(&shared.lock().model, call)?;
    }
    convergence::is_inventory_exact(&shared.lock().model)?;

    let call = repeat(shared).await;
    convergence::has_succeeded(&shared.lock().model, call)?;
    convergence::wrote_nothing(&shared.lock().model, call)?;

    if shared.lock().scenario.watch.is_some() {
        come_to_rest(shared).await?;
    }
    Ok(())
}

/// A sidecar's first calls read what another has written, and prove their no-ops.
async fn come_to_rest(shared: &Shared) -> Verdict {
    shared.lock().leader = Some(0);
    repeat(shared).await;
    repeat(shared).await;

    let call = repeat(shared).await;
    sleep(Duration::from_secs(30)).await;
    drift::is_at_rest(&shared.lock().model, call)
}

/// Gives the number of the call that leaves nothing to do. With no option for a
/// roll-out, that has to be the first.
async fn roll_out(shared: &Shared) -> Result<usize, Violation> {
    let mut call = repeat(shared).await;
    convergence::has_succeeded(&shared.lock().model, call)?;
    if shared.lock().scenario.roll_out.is_none() {
        return Ok(call);
    }

    for _ in 0..ROLL_OUT_CALLS {
        if convergence::is_ready(&shared.lock().model, call).is_ok() {
            break;
        }
        call = repeat(shared).await;
        convergence::has_succeeded(&shared.lock().model, call)?;
    }

    convergence::is_ready(&shared.lock().model, call)?;
    Ok(call)
}

async fn clean_up(shared: &Shared) -> Verdict {
    for _ in 0..CLEAN_UP_CALLS {
        if !shared.lock().model.objects.contains_key(OWNER) {
            break;
        }

        let call = repeat(shared).await;
        convergence::has_succeeded(&shared.lock().model, call)?;
        sleep(Duration::from_secs(1)).await;
    }

    let world = shared.lock();
    convergence::is_cleaned_up(&world.model, world.scenario.clean_up)
}

/// Reconciles the owner as it is, and gives the call's number once it has ended.
async fn repeat(shared: &Shared) -> usize {
    let id = shared.lock().model.calls.len();
    actors::reconcile(shared, &mut shared.lock(), 0);

    for _ in 0..LONGEST_CALL.as_secs() {
        sleep(Duration::from_secs(1)).await;
        if shared.lock().model.calls[id].ended.is_some() {
            break;
        }
    }
    id
}
