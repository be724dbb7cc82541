//! Which services each address offers.

use applyd_api::fake::v1::ResetRequest;
use applyd_api::v1::GetInfoRequest;
use applyd_api::v1::apply_service_client::ApplyServiceClient;
use applyd_harness::{Sandbox, block_on};
use serde_json::json;
use tonic::Code;
use tonic::transport::{Channel, Endpoint};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::{dead_cluster, serve};

/// The services that one version of reflection lists, and whether it knows FakeService by name.
macro_rules! reflect {
    ($version:ident, $channel:expr) => {{
        use tonic_reflection::pb::$version::{
            ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
            server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
        };
        let ask = |question| {
            block_on(async {
                let request = ServerReflectionRequest {
                    message_request: Some(question),
                    ..Default::default()
                };
                let mut client = ServerReflectionClient::new($channel.clone());
                client
                    .server_reflection_info(tokio_stream::once(request))
                    .await?
                    .into_inner()
                    .message()
                    .await
            })
            .ok()
            .and_then(|reply| reply?.message_response)
        };
        let Some(MessageResponse::ListServicesResponse(list)) =
            ask(MessageRequest::ListServices(String::new()))
        else {
            panic!("reflection lists no services")
        };
        let names = list.service.into_iter().map(|service| service.name);
        let mut names: Vec<_> = names
            .filter(|name| !name.starts_with("grpc.reflection."))
            .collect();
        names.sort();
        let fake = ask(MessageRequest::FileContainingSymbol(
            "applyd.fake.v1.FakeService".into(),
        ));
        (
            names.join(" "),
            matches!(fake, Some(MessageResponse::FileDescriptorResponse(_))),
        )
    }};
}

fn health(channel: &Channel, service: &str) -> Result<ServingStatus, Code> {
    let request = HealthCheckRequest {
        service: service.into(),
    };
    let reply = block_on(HealthClient::new(channel.clone()).check(request));
    reply
        .map(|reply| reply.get_ref().status())
        .map_err(|status| status.code())
}

#[test]
fn both_versions_of_reflection_describe_the_fake_service_on_the_fake() {
    let server = serve().fake().start().unwrap();
    let expected = (
        "applyd.fake.v1.FakeService applyd.v1.ApplyService grpc.health.v1.Health".to_owned(),
        true,
    );
    assert_eq!(reflect!(v1, server.channel), expected);
    assert_eq!(reflect!(v1alpha, server.channel), expected);
}

#[test]
fn on_a_real_cluster_there_is_no_trace_of_the_fake_service() {
    let sandbox = Sandbox::new().unwrap();
    let kubeconfig = dead_cluster(&sandbox, json!({}));
    let server = serve()
        .env("APPLYD_FAKE", "false")
        .kubeconfig(&kubeconfig)
        .start()
        .unwrap();
    let expected = (
        "applyd.v1.ApplyService grpc.health.v1.Health".to_owned(),
        false,
    );
    assert_eq!(reflect!(v1, server.channel), expected);
    assert_eq!(reflect!(v1alpha, server.channel), expected);
    assert_eq!(
        block_on(server.fake_client().reset(ResetRequest {}))
            .unwrap_err()
            .code(),
        Code::Unimplemented
    );
}

#[test]
fn health_answers_for_the_server_and_for_the_apply_service() {
    let server = serve().fake().start().unwrap();
    let answers =
        ["", "applyd.v1.ApplyService", "other"].map(|service| health(&server.channel, service));
    assert_eq!(
        answers,
        [
            Ok(ServingStatus::Serving),
            Ok(ServingStatus::Serving),
            Err(Code::NotFound)
        ]
    );
}

#[test]
fn the_health_port_serves_health_and_never_the_api() {
    let server = serve()
        .fake()
        .args(["--health-listen", "127.0.0.1:0"])
        .start()
        .unwrap();
    let url = format!(
        "http://{}",
        server.announcement["healthEndpoint"].as_str().unwrap()
    );
    let channel = block_on(Endpoint::from_shared(url).unwrap().connect()).unwrap();

    assert_eq!(health(&channel, ""), Ok(ServingStatus::Serving));
    assert_eq!(
        server.health_page("/healthz").unwrap(),
        (200, "ok\n".to_owned())
    );
    let refusal =
        block_on(ApplyServiceClient::new(channel).get_info(GetInfoRequest {})).unwrap_err();
    assert_eq!(refusal.code(), Code::Unimplemented);
    for path in [
        "/applyd.fake.v1.FakeService/Reset",
        "/grpc.reflection.v1.ServerReflection/Info",
        "/api",
    ] {
        assert_eq!(server.health_page(path).unwrap().0, 404);
    }
}
