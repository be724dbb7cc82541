//! OTLP over TLS.

use super::tls::{Greeting, Pki, Relay};
use crate::scene;
use crate::serve_telemetry::{collector::Collector, stop, with_env};

#[test]
fn a_collector_is_reached_by_mutual_tls_in_either_protocol_and_only_if_it_is_trusted() {
    let pki = Pki::new();
    pki.issue("client", "/CN=applyd");
    pki.self_signed("other");
    let file = |name| pki.path(name).display().to_string();

    for (protocol, alpn) in [("grpc", "h2"), ("http/protobuf", "http/1.1")] {
        for (authority, is_trusted) in [("ca.crt", true), ("other.crt", false)] {
            let collector = Collector::start(protocol);
            let tls = Greeting::Tls(pki.acceptor("server", true, alpn));
            let front = Relay::start(tls, collector.url.trim_start_matches("http://"));

            let url = format!("https://{}", front.address);
            let variables = [
                ("OTEL_EXPORTER_OTLP_ENDPOINT", &*url),
                ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol),
                ("OTEL_EXPORTER_OTLP_CERTIFICATE", &file(authority)),
                ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", &file("client.crt")),
                ("OTEL_EXPORTER_OTLP_CLIENT_KEY", &file("client.key")),
            ];
            let mut scene = with_env(scene(), &variables);
            scene.applyd.info().unwrap();
            let log = stop(&mut scene);

            let arrived = [collector.spans().len(), collector.metric_names().len()];
            assert_eq!(
                arrived.map(|it| it > 0),
                [is_trusted; 2],
                "{protocol}: {log}"
            );
        }
    }
}
