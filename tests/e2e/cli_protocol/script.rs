//! A service that answers as it is told, and keeps what it was sent.

use std::sync::mpsc;

use applyd_api::v1::apply_response::Event;
use applyd_api::v1::apply_service_server::{ApplyService, ApplyServiceServer};
use applyd_api::v1::*;
use futures::stream::{self, BoxStream, StreamExt};
use tokio::runtime::Runtime;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use super::{FEATURES, names};
use crate::cli::shell::Shell;

/// Answers each Apply with the same events, and then the same status.
struct Script {
    events: Vec<Option<Event>>,
    failure: Option<Status>,
    applies: mpsc::Sender<ApplyRequest>,
    deletes: mpsc::Sender<DeleteRequest>,
    finalizes: mpsc::Sender<FinalizeRequest>,
    infos: mpsc::Sender<GetInfoRequest>,
}

#[tonic::async_trait]
impl ApplyService for Script {
    type ApplyStream = BoxStream<'static, Result<ApplyResponse, Status>>;
    type DeleteStream = BoxStream<'static, Result<DeleteResponse, Status>>;
    type FinalizeStream = BoxStream<'static, Result<FinalizeResponse, Status>>;
    type WatchStream = BoxStream<'static, Result<WatchResponse, Status>>;

    async fn apply(
        &self,
        request: Request<ApplyRequest>,
    ) -> Result<Response<Self::ApplyStream>, Status> {
        self.applies.send(request.into_inner()).unwrap();
        let events = self
            .events
            .clone()
            .into_iter()
            .map(|event| Ok(ApplyResponse { event }));
        Ok(Response::new(
            stream::iter(events.chain(self.failure.clone().map(Err))).boxed(),
        ))
    }

    async fn delete(
        &self,
        request: Request<DeleteRequest>,
    ) -> Result<Response<Self::DeleteStream>, Status> {
        self.deletes.send(request.into_inner()).unwrap();
        Ok(Response::new(stream::empty().boxed()))
    }

    async fn finalize(
        &self,
        request: Request<FinalizeRequest>,
    ) -> Result<Response<Self::FinalizeStream>, Status> {
        self.finalizes.send(request.into_inner()).unwrap();
        Err(Status::unimplemented("not in the script"))
    }

    async fn watch(&self, _: Request<WatchRequest>) -> Result<Response<Self::WatchStream>, Status> {
        Err(Status::unimplemented("not in the script"))
    }

    async fn patch(&self, _: Request<PatchRequest>) -> Result<Response<PatchResponse>, Status> {
        Err(Status::unimplemented("not in the script"))
    }

    async fn extract(
        &self,
        _: Request<ExtractRequest>,
    ) -> Result<Response<ExtractResponse>, Status> {
        Err(Status::unimplemented("not in the script"))
    }

    async fn get_info(
        &self,
        request: Request<GetInfoRequest>,
    ) -> Result<Response<GetInfoResponse>, Status> {
        self.infos.send(request.into_inner()).unwrap();
        Ok(Response::new(GetInfoResponse {
            features: names(&format!("apply novelty {FEATURES}")),
            ..Default::default()
        }))
    }
}

pub struct Scripted {
    pub shell: Shell,
    pub applies: mpsc::Receiver<ApplyRequest>,
    pub deletes: mpsc::Receiver<DeleteRequest>,
    pub finalizes: mpsc::Receiver<FinalizeRequest>,
    pub infos: mpsc::Receiver<GetInfoRequest>,
    _server: Runtime,
}

pub fn scripted(events: Vec<Option<Event>>, failure: Option<Status>) -> Scripted {
    let (applies, deletes) = (mpsc::channel(), mpsc::channel());
    let (finalizes, infos) = (mpsc::channel(), mpsc::channel());
    let script = Script {
        events,
        failure,
        applies: applies.0,
        deletes: deletes.0,
        finalizes: finalizes.0,
        infos: infos.0,
    };
    let server = Runtime::new().unwrap();
    let incoming =
        server.block_on(async { TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap() });
    let shell = Shell::new(&["--endpoint", &incoming.local_addr().unwrap().to_string()]);
    server.spawn(Server::builder().serve_with_incoming(ApplyServiceServer::new(script), incoming));
    shell.write("a.yaml", "text");
    Scripted {
        shell,
        applies: applies.1,
        deletes: deletes.1,
        finalizes: finalizes.1,
        infos: infos.1,
        _server: server,
    }
}
