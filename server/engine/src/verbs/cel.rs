//! Running CEL without holding up a thread that does I/O.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::error::failure;
use applyd_validation::Stop;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::time::timeout_at;

use super::context::Context;

/// Dropping the future raises the `Stop` that `work` gets.
pub async fn run<T: Send + 'static>(
    context: &Context,
    work: impl FnOnce(&Stop) -> T + Send + 'static,
) -> Result<T, ApplyError> {
    let (stop, _stop_on_drop) = Stop::on_drop();

    // A runtime with one thread is a simulation, which has to replay exactly.
    if Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
        return Ok(work(&stop));
    }

    let elsewhere = async {
        let _turn = context.evaluating.lock().await;
        tokio::task::spawn_blocking(move || work(&stop)).await
    };
    match timeout_at(context.session.deadline(), elsewhere).await {
        Ok(done) => done.map_err(|_| failure(ErrorKind::Unavailable, "applyd is stopping")),
        Err(_) => {
            let message = "time ran out while its CEL rules were checked";
            Err(failure(ErrorKind::Timeout, message))
        }
    }
}
