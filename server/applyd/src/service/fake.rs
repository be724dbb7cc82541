//! FakeService: lets a test steer the embedded fake.

use std::time::Duration;

use applyd_api::{
    fake::v1::{
        BindClaimRequest, BindClaimResponse, FailRequestsRequest, FailRequestsResponse,
        MarkFailedRequest, MarkFailedResponse, MarkReadyRequest, MarkReadyResponse, ResetRequest,
        ResetResponse, fake_service_server::FakeService,
    },
    v1::{ApplyError, ErrorKind, ObjectRef},
};
use applyd_engine::Engine;
use applyd_fake::{ControlError, Fake, Fault, ObjectKey};
use http::StatusCode;
use tonic::{Request, Response, Status};

use crate::status;

type Reply<T> = Result<Response<T>, Status>;

/// The fake, and the engine that remembers things about it.
pub struct FakeControl {
    pub fake: Fake,
    pub engine: Engine,
}

#[tonic::async_trait]
impl FakeService for FakeControl {
    async fn reset(&self, _: Request<ResetRequest>) -> Reply<ResetResponse> {
        self.fake.reset();
        self.engine.forget();
        Ok(Response::new(ResetResponse {}))
    }

    async fn mark_ready(&self, request: Request<MarkReadyRequest>) -> Reply<MarkReadyResponse> {
        self.fake
            .mark_ready(&key(request.into_inner().object)?)
            .map_err(refused)?;
        Ok(Response::new(MarkReadyResponse {}))
    }

    async fn mark_failed(&self, request: Request<MarkFailedRequest>) -> Reply<MarkFailedResponse> {
        let MarkFailedRequest { object, message } = request.into_inner();
        self.fake
            .mark_failed(&key(object)?, &message)
            .map_err(refused)?;
        Ok(Response::new(MarkFailedResponse {}))
    }

    async fn bind_claim(&self, request: Request<BindClaimRequest>) -> Reply<BindClaimResponse> {
        let BindClaimRequest { namespace, name } = request.into_inner();
        let volume_name = self
            .fake
            .bind_claim(&or_default(namespace), &name)
            .map_err(refused)?;
        Ok(Response::new(BindClaimResponse { volume_name }))
    }

    async fn fail_requests(
        &self,
        request: Request<FailRequestsRequest>,
    ) -> Reply<FailRequestsResponse> {
        let FailRequestsRequest {
            count,
            http_status,
            verb,
            kind,
            namespace,
            name,
            message,
            retry_after,
        } = request.into_inner();
        let status = u16::try_from(http_status)
            .ok()
            .and_then(|code| StatusCode::from_u16(code).ok());
        let status = status.ok_or_else(|| invalid("http_status must be from 400 to 599"))?;
        let retry_after = retry_after.map(Duration::try_from).transpose();
        let retry_after = retry_after.map_err(|_| invalid("retry_after must not be negative"))?;
        let fault = Fault {
            count,
            status,
            verb,
            kind,
            namespace,
            name,
            message,
            retry_after,
        };
        self.fake.fail_requests(fault).map_err(refused)?;
        Ok(Response::new(FailRequestsResponse {}))
    }
}

fn key(object: Option<ObjectRef>) -> Result<ObjectKey, Status> {
    let ObjectRef {
        api_version,
        kind,
        namespace,
        name,
        ..
    } = object.ok_or_else(|| invalid("object is required"))?;
    Ok(ObjectKey {
        api_version,
        kind,
        namespace: or_default(namespace),
        name,
    })
}

fn or_default(namespace: String) -> String {
    if namespace.is_empty() {
        "default".to_owned()
    } else {
        namespace
    }
}

fn refused(error: ControlError) -> Status {
    let kind = match error {
        ControlError::NotFound(_) => ErrorKind::NotFound,
        ControlError::Unsupported(_) => ErrorKind::Invalid,
    };
    failure(kind, error.to_string())
}

fn invalid(message: &str) -> Status {
    failure(ErrorKind::Invalid, message.to_owned())
}

fn failure(kind: ErrorKind, message: String) -> Status {
    status::from_error(ApplyError {
        kind: kind.into(),
        message,
        ..Default::default()
    })
}
