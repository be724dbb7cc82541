//! ApplyService: hands each call to the engine.

use std::time::Duration;

use applyd_api::v1::{
    ApplyRequest, ApplyResponse, DeleteRequest, DeleteResponse, ExtractRequest, ExtractResponse,
    FinalizeRequest, FinalizeResponse, GetInfoRequest, GetInfoResponse, Limits, PatchRequest,
    PatchResponse, WatchRequest, WatchResponse, apply_response, apply_service_server::ApplyService,
    delete_response, finalize_response,
};
use futures::{StreamExt, TryStreamExt};
use tokio::time::Instant;
use tonic::{Request, Response, Status};

use super::{Api, call::Events};
use crate::telemetry::metrics::ObjectCounter;

/// GetInfo answers without the cluster's version if it takes longer than this.
const VERSION_TIMEOUT: Duration = Duration::from_secs(2);

#[tonic::async_trait]
impl ApplyService for Api {
    type ApplyStream = Events<ApplyResponse>;
    type DeleteStream = Events<DeleteResponse>;
    type FinalizeStream = Events<FinalizeResponse>;
    type WatchStream = Events<WatchResponse>;

    async fn apply(
        &self,
        request: Request<ApplyRequest>,
    ) -> Result<Response<Self::ApplyStream>, Status> {
        let wait = request.get_ref().wait;
        let (call, request) = self.calls.begin("Apply", request, wait);
        let (engine, deadline) = (self.engine.clone(), call.deadline());
        let counter = ObjectCounter {
            dry_run: request.dry_run,
        };
        let events =
            call.stream(move |events| async move { engine.apply(request, deadline, events).await });
        let events = events
            .await?
            .inspect_ok(move |response| match &response.event {
                Some(apply_response::Event::Result(result)) => counter.result(result),
                Some(apply_response::Event::Conflict(conflict)) => counter.conflict(conflict),
                _ => {}
            });
        Ok(Response::new(events.boxed()))
    }

    async fn delete(
        &self,
        request: Request<DeleteRequest>,
    ) -> Result<Response<Self::DeleteStream>, Status> {
        let wait = request.get_ref().wait;
        let (call, request) = self.calls.begin("Delete", request, wait);
        let (engine, deadline) = (self.engine.clone(), call.deadline());
        let counter = ObjectCounter {
            dry_run: request.dry_run,
        };
        let events = call
            .stream(move |events| async move { engine.delete(request, deadline, events).await });
        let events = events.await?.inspect_ok(move |response| {
            if let Some(delete_response::Event::Result(result)) = &response.event {
                counter.result(result);
            }
        });
        Ok(Response::new(events.boxed()))
    }

    async fn finalize(
        &self,
        request: Request<FinalizeRequest>,
    ) -> Result<Response<Self::FinalizeStream>, Status> {
        let (call, request) = self.calls.begin("Finalize", request, None);
        let (engine, deadline) = (self.engine.clone(), call.deadline());
        let counter = ObjectCounter {
            dry_run: request.dry_run,
        };

        let events = call
            .stream(move |events| async move { engine.finalize(request, deadline, events).await });
        let events = events.await?.inspect_ok(move |response| {
            if let Some(finalize_response::Event::Result(result)) = &response.event {
                counter.result(result);
            }
        });
        Ok(Response::new(events.boxed()))
    }

    async fn watch(
        &self,
        request: Request<WatchRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let (call, request) = self.calls.begin_endless("Watch", request);
        let (engine, calls) = (self.engine.clone(), self.calls.clone());

        let work =
            move |events| async move { calls.until_stop(engine.watch(request, events)).await };
        call.stream(work).await.map(Response::new)
    }

    async fn patch(
        &self,
        request: Request<PatchRequest>,
    ) -> Result<Response<PatchResponse>, Status> {
        let (call, request) = self.calls.begin("Patch", request, None);
        let counter = ObjectCounter {
            dry_run: request.dry_run,
        };
        let work = self.engine.patch(request, call.deadline());
        let response = call.run(work).await?;
        if let Some(result) = &response.result {
            counter.result(result);
        }
        Ok(Response::new(response))
    }

    async fn extract(
        &self,
        request: Request<ExtractRequest>,
    ) -> Result<Response<ExtractResponse>, Status> {
        let (call, request) = self.calls.begin("Extract", request, None);
        let work = self.engine.extract(request, call.deadline());
        call.run(work).await.map(Response::new)
    }

    async fn get_info(
        &self,
        request: Request<GetInfoRequest>,
    ) -> Result<Response<GetInfoResponse>, Status> {
        let (call, _) = self.calls.begin("GetInfo", request, None);
        let version = self
            .engine
            .kubernetes_version(call.deadline().min(Instant::now() + VERSION_TIMEOUT));
        let kubernetes_version = call
            .run(async { Ok(version.await.unwrap_or_default()) })
            .await?;
        Ok(Response::new(GetInfoResponse {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            kubernetes_version,
            fake: self.fake.is_some(),
            features: applyd_engine::FEATURES
                .iter()
                .map(ToString::to_string)
                .collect(),
            limits: Some(Limits {
                max_call_bytes: self.budget.call.max_bytes.try_into().unwrap_or(u64::MAX),
                max_objects: self.budget.call.max_objects.try_into().unwrap_or(u32::MAX),
                max_depth: self.budget.call.max_depth.try_into().unwrap_or(u32::MAX),
            }),
        }))
    }
}
