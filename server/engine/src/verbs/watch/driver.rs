//! The work behind one manager's streams, for as long as any is open.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::sleep;

use super::audit::audit;
use super::feed;
use super::judge::judge_all;
use crate::verbs::context::Context;
use crate::watch::Hub;

const HEARTBEAT: Duration = Duration::from_secs(10);
/// At most one old proof is checked in this time.
const PACE: Duration = Duration::from_secs(1);
const DISCOVERY_TIME: Duration = Duration::from_secs(30);

pub async fn drive(context: Context, hub: Arc<Hub>) {
    // However this ends, no call may go on trusting what it has kept current.
    let _close = hub.closed.clone().drop_guard();
    let (context, hub) = (&context, &hub);

    tokio::select! {
        biased;
        () = hub.closed.cancelled() => {}
        () = run_feeds(context, hub) => {}
        () = judge(context, hub) => {}
        () = keep_up(context, hub) => {}
        () = pace(context, hub) => {}
    }
}

/// Returns if one of them has hit a bug.
async fn run_feeds(context: &Context, hub: &Arc<Hub>) {
    let mut tasks = JoinSet::new();

    loop {
        for kind in hub.with_own_cases(|state| state.shelves.take_unresolved()) {
            tasks.spawn(resolve(context.clone(), Arc::clone(hub), kind));
        }
        for feed in hub.with_own_cases(|state| state.shelves.take_unstarted()) {
            tasks.spawn(feed::run(context.clone(), Arc::clone(hub), feed));
        }

        tokio::select! {
            biased;
            Some(ended) = tasks.join_next() => if ended.is_err() {
                tracing::error!("a watch has hit a bug, and all begin again");
                return sleep(PACE).await;
            },
            () = hub.feeds_wanted.notified() => {}
        }
    }
}

/// Finds the version in which to watch a kind.
async fn resolve(context: Context, hub: Arc<Hub>, (group, kind): (String, String)) {
    loop {
        let session = context.session.anew(DISCOVERY_TIME);
        let resource = session.preferred_resource((&group, &kind)).await;

        let resource = resource.map_err(|refusal| refusal.to_error().message);
        if hub.with(|state| state.resolve((group.clone(), kind.clone()), resource)) {
            return;
        }
        sleep(HEARTBEAT).await;
    }
}

async fn judge(context: &Context, hub: &Hub) {
    loop {
        hub.cases_opened.notified().await;
        judge_all(context, hub).await;
    }
}

async fn keep_up(context: &Context, hub: &Hub) {
    loop {
        sleep(HEARTBEAT).await;
        hub.with(|state| state.keep_up(context.session.now()));
    }
}

async fn pace(context: &Context, hub: &Hub) {
    loop {
        sleep(PACE).await;
        hub.with(|state| state.pace());

        let next = hub.audits.lock().take_next();
        if let Some(next) = next
            && !audit(context, &next).await
        {
            hub.with(|state| state.fail_audit(&next));
        }
    }
}
