//! FakeService: lets a test steer the embedded fake.

use std::time::Duration;

use applyd_api::{
    fake::v1::{
        ActAsRequest, ActAsResponse, BindClaimRequest, BindClaimResponse, FailRequestsRequest,
        FailRequestsResponse, MarkFailedRequest, MarkFailedResponse, MarkReadyRequest,
        MarkReadyResponse, ResetRequest, ResetResponse, RestoreRequest, RestoreResponse, Right,
        SetAutoReadyRequest, SetAutoReadyResponse, SnapshotRequest, SnapshotResponse,
        TakeRightsRequest, TakeRightsResponse, TakeWritesRequest, TakeWritesResponse, Write,
        fake_service_server::FakeService,
    },
    v1::{ApplyError, ErrorKind, ObjectRef},
};
use applyd_engine::Engine;
use applyd_fake::{ControlError, Fake, Fault, ObjectKey, WriteRecord, smallest_roles};
use applyd_manifest::to_yaml;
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

    async fn set_auto_ready(
        &self,
        request: Request<SetAutoReadyRequest>,
    ) -> Reply<SetAutoReadyResponse> {
        self.fake.set_auto_ready(request.get_ref().enabled);
        Ok(Response::new(SetAutoReadyResponse {}))
    }

    async fn snapshot(&self, request: Request<SnapshotRequest>) -> Reply<SnapshotResponse> {
        self.fake.snapshot(&request.get_ref().name);
        Ok(Response::new(SnapshotResponse {}))
    }

    async fn restore(&self, request: Request<RestoreRequest>) -> Reply<RestoreResponse> {
        self.fake
            .restore(&request.get_ref().name)
            .map_err(refused)?;
        self.engine.forget();
        Ok(Response::new(RestoreResponse {}))
    }

    async fn act_as(&self, request: Request<ActAsRequest>) -> Reply<ActAsResponse> {
        let ActAsRequest {
            namespace,
            service_account,
        } = request.into_inner();
        match service_account.as_str() {
            "" => self.fake.act_as_administrator(),
            name => self
                .fake
                .act_as(&or_default(namespace), name)
                .map_err(refused)?,
        }

        // What applyd has learnt with other rights would hide a missing one.
        self.engine.forget();
        Ok(Response::new(ActAsResponse {}))
    }

    async fn take_writes(&self, _: Request<TakeWritesRequest>) -> Reply<TakeWritesResponse> {
        let taken = self.fake.take_writes();

        Ok(Response::new(TakeWritesResponse {
            writes: taken.records.into_iter().map(write).collect(),
            dropped: taken.dropped,
        }))
    }

    async fn take_rights(&self, request: Request<TakeRightsRequest>) -> Reply<TakeRightsResponse> {
        let name = match request.get_ref().role_name.as_str() {
            "" => "operator",
            name => name,
        };
        let rights = self.fake.take_rights();
        let roles = Vec::from_iter(smallest_roles(name, &rights).iter().map(to_yaml));

        Ok(Response::new(TakeRightsResponse {
            rights: rights.into_iter().map(right).collect(),
            roles: roles.join("---\n"),
        }))
    }
}

fn write(record: WriteRecord) -> Write {
    let ObjectKey {
        api_version,
        kind,
        namespace,
        name,
    } = record.object;

    Write {
        verb: record.verb.to_owned(),
        object: Some(ObjectRef {
            api_version,
            kind,
            namespace,
            name,
            ..ObjectRef::default()
        }),
        subresource: record.subresource.to_owned(),
        field_manager: record.field_manager,
        user: record.user,
        changed: record.changed,
    }
}

fn right(right: applyd_fake::Right) -> Right {
    Right {
        verb: right.verb,
        api_group: right.group,
        resource: right.resource,
        namespace: right.namespace,
        non_resource_url: right.url,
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
