//! Sending one request: its turn under the concurrency limit, its timeout, and
//! the one loop that retries passing faults.

use std::sync::atomic::Ordering;
use std::time::Duration;

use applyd_decide::refusal::Refusal;
use bytes::Bytes;
use http::Response;
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::reply::{self, Answer, broken, parse, read_counted, read_whole};
use super::request::{Effect, Request};
use super::session::Session;

/// With the pauses doubling, a fault that lasts is given up on after about
/// three seconds.
const ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

impl Session {
    /// Sends a request and reads the whole reply.
    pub(super) async fn send(&self, request: &Request) -> Answer<Response<Bytes>> {
        let attempt = || async {
            let response = self.open(request).await?;
            match &request.hold {
                Some(hold) => read_counted(response, request.most_reply_bytes, hold).await,
                None => read_whole(response, request.most_reply_bytes).await,
            }
        };

        self.retry_passing_faults(request, attempt).await
    }

    pub(super) async fn fetch<T: DeserializeOwned>(&self, request: &Request) -> Answer<T> {
        parse(self.send(request).await?.body())
    }

    /// Sends a request whose reply goes on for long. Only its start takes a turn.
    pub(super) async fn stream(&self, request: &Request) -> Answer<Body> {
        let response = self.retry_passing_faults(request, || self.open(request));
        Ok(response.await?.into_body())
    }

    async fn retry_passing_faults<T, F: Future<Output = Answer<T>>>(
        &self,
        request: &Request,
        attempt: impl Fn() -> F,
    ) -> Answer<T> {
        let is_unreachable = self.unreachable.load(Ordering::Relaxed);
        let mut attempts_left = if is_unreachable { 1 } else { ATTEMPTS };
        let mut pause = FIRST_PAUSE;
        let mut may_have_landed = false;

        loop {
            let mut refusal = match self.take_turn(Box::pin(attempt())).await {
                Ok(reply) => {
                    self.unreachable.store(false, Ordering::Relaxed);
                    return Ok(reply);
                }
                Err(refusal) => refusal,
            };
            may_have_landed |= refusal.may_have_landed && request.effect != Effect::None;
            refusal.may_have_landed = may_have_landed;
            if may_have_landed && request.verb == "apply" {
                self.unanswered_apply.store(true, Ordering::Relaxed);
            }
            attempts_left -= 1;

            let backoff = pause.mul_f64(0.75 + fastrand::f64() / 2.0);
            let next = Instant::now() + backoff.max(refusal.retry_after.unwrap_or_default());
            let is_repeatable = !may_have_landed || request.effect != Effect::Once;
            let has_time = attempts_left > 0 && next < self.last_start;

            if !(refusal.is_passing() && is_repeatable && has_time) {
                self.unreachable
                    .store(refusal.is_unanswered(), Ordering::Relaxed);
                return Err(refusal);
            }

            tracing::debug!(
                verb = request.verb,
                code = refusal.code,
                "retrying a request"
            );
            sleep_until(next).await;
            pause *= 2;
        }
    }

    async fn take_turn<T>(&self, attempt: impl Future<Output = Answer<T>>) -> Answer<T> {
        let deadline = self.deadline();
        let turn = timeout_at(self.last_start, self.cluster.permits.acquire()).await;
        let now = Instant::now();
        if turn.is_err() || now >= self.last_start {
            return Err(Refusal::out_of_time().into());
        }

        let limit = now + self.cluster.request_timeout.min(deadline - now);
        timeout_at(limit, attempt).await.unwrap_or_else(|_| {
            Err(Box::new(Refusal {
                may_have_landed: true,
                ..Refusal::out_of_time()
            }))
        })
    }

    async fn open(&self, request: &Request) -> Answer<Response<Body>> {
        let mut refusal = match self.exchange(request).await {
            Ok(response) => return Ok(response),
            Err(refusal) => refusal,
        };

        if refusal.is_unexplained() {
            let is_listed = self.is_listed(&request.target).await;
            refusal.is_unlisted = matches!(is_listed, Ok(false));
        }
        Err(refusal)
    }

    /// One request and the head of its reply, within the turn that the caller has.
    pub(super) async fn exchange(&self, request: &Request) -> Answer<Response<Body>> {
        let http = request.to_http().map_err(|error| broken(&error))?;
        let response = self.cluster.client.send(http).await;
        let response = response.map_err(|error| broken(&error))?;

        if response.status().is_success() {
            return Ok(response);
        }
        let response = read_whole(response, usize::MAX).await?;
        Err(reply::refusal(&response, request.address()))
    }
}
