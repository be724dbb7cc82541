use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use tokio::time::{Instant, sleep};

use super::*;

/// One call may have 1,200 of it, and is small up to 10.
const LIMIT: usize = 1280;

fn account() -> Arc<Account> {
    Arc::new(Account::new(LIMIT))
}

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(3600)
}

async fn call(account: &Arc<Account>, kept: usize, work: usize) -> Result<Arc<Share>, Shortage> {
    let share = Share::new(account);
    let hold = share.enter(kept + work, 0, deadline()).await?;

    share.keep(hold, kept, work)?;
    Ok(share)
}

#[tokio::test(start_paused = true)]
async fn a_call_waits_for_room_and_one_that_can_never_fit_does_not() {
    let account = account();
    let first = call(&account, 500, 200).await.unwrap();

    let mut second = Box::pin(call(&account, 600, 0));
    assert!((&mut second).now_or_never().is_none());
    let never = call(&account, 1201, 0).now_or_never().unwrap();
    assert_eq!(never.err(), Some(Shortage::ForGood(1200)));

    first.end_work();
    drop((second.await.unwrap(), first));
    assert_eq!(account.free(), 1200);
}

#[tokio::test(start_paused = true)]
async fn a_small_call_passes_the_large_ones() {
    let account = account();
    let _large = call(&account, 1200, 0).await.unwrap();
    let mut waiting = Box::pin(call(&account, 100, 0));
    assert!((&mut waiting).now_or_never().is_none());

    assert!(call(&account, 2, 8).now_or_never().unwrap().is_ok());
    assert_eq!(waiting.await.err(), Some(Shortage::ForNow));
}

#[tokio::test(start_paused = true)]
async fn objects_that_fill_the_account_and_then_all_need_more_take_turns() {
    let account = account();
    let share = call(&account, 160, Work::least(10)).await.unwrap();

    let work = async |_| {
        let work = Work::start(&share, 10, deadline()).await?;
        sleep(Duration::from_secs(1)).await;
        work.wait_to_cover(100, deadline()).await?;
        sleep(Duration::from_secs(60)).await;
        Ok::<_, Shortage>(())
    };
    assert_eq!(join_all((0..16).map(work)).await, [Ok(()); 16]);
}

#[tokio::test(start_paused = true)]
async fn of_two_calls_that_need_each_others_memory_the_second_is_refused() {
    let (account, start) = (account(), Instant::now());

    let grow = async |_| {
        let share = call(&account, 500, Work::least(1)).await?;
        let work = Work::start(&share, 1, deadline()).await?;
        tokio::task::yield_now().await;
        work.wait_to_cover(100, deadline()).await
    };
    let ended = join_all([0, 1].map(grow)).await;

    assert_eq!(ended, [Ok(()), Err(Shortage::ForNow)]);
    assert_eq!(Instant::now(), start);
}

#[tokio::test(start_paused = true)]
async fn unread_events_keep_large_calls_out() {
    let account = account();
    let unsent = account.count_unsent(1000);

    let mut waiting = Box::pin(call(&account, 300, 0));
    assert!((&mut waiting).now_or_never().is_none());
    drop(unsent);
    assert!(waiting.await.is_ok());
}
