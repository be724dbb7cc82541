//! Uploads and connections that stop half way.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use applyd_api::v1::{ApplyRequest, ErrorKind, ResultAction::Created};
use applyd_harness::{Failure, MANAGER, Manifests, Scene, block_on, eventually};
use bytes::Bytes;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use prost::Message;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Endpoint;
use tonic::{Code, Status, body::Body};
use tower::ServiceExt;

use crate::case::Case;
use crate::{config_map, is_healthy, scene};

/// An Apply with no deadline, on a connection of its own, that is sent piece by piece.
struct Upload {
    pieces: mpsc::UnboundedSender<Result<Frame<Bytes>, Status>>,
    status: JoinHandle<Status>,
}

impl Upload {
    fn announce(scene: &Scene, length: usize) -> Self {
        let (pieces, body) = mpsc::unbounded_channel();
        let body = Body::new(StreamBody::new(UnboundedReceiverStream::new(body)));
        let request = http::Request::post("/applyd.v1.ApplyService/Apply")
            .header("content-type", "application/grpc")
            .body(body);
        let endpoint = Endpoint::from_shared(format!("http://{}", scene.applyd.endpoint));

        let call = async {
            let channel = endpoint.unwrap().connect().await.unwrap();
            let response = channel.oneshot(request.unwrap()).await.unwrap();
            if let Some(refusal) = Status::from_header_map(response.headers()) {
                return refusal;
            }

            let body = response.into_body().collect().await.unwrap();
            Status::from_header_map(body.trailers().unwrap()).unwrap()
        };
        let [status] = block_on(async { [tokio::spawn(call)] });

        let upload = Self { pieces, status };
        upload.send(&[0]);
        upload.send(&u32::try_from(length).unwrap().to_be_bytes());
        upload
    }

    fn send(&self, piece: &[u8]) {
        let frame = Frame::data(Bytes::copy_from_slice(piece));
        self.pieces.send(Ok(frame)).unwrap();
    }

    fn status(self) -> Status {
        block_on(self.status).unwrap()
    }
}

#[test]
fn bytes_that_do_not_arrive_keep_no_room_from_others() {
    let scene = scene();
    let small = Case::new(&scene, "bound-stalled-uploads").text(1);
    let frozen = [(); 2].map(|()| Upload::announce(&scene, 40 << 20));
    frozen.iter().for_each(|upload| upload.send(&[0; 1000]));

    // Nothing shows when applyd has seen them. The end of the test proves that it had.
    thread::sleep(Duration::from_millis(500));
    eventually("the small call passes", || {
        scene.apply(&small).send().failure.is_none()
    });
    assert!(frozen.iter().all(|upload| !upload.status.is_finished()));

    for upload in frozen {
        let outcome = Failure::from(upload.status()).is(ErrorKind::Unavailable);
        outcome.is_retryable().says("stopped arriving");
    }
}

#[test]
fn an_upload_that_stalls_near_its_end_gives_its_room_back() {
    let scene = scene().restarted(&["--max-bytes-in-flight=1MiB"]);
    let frozen = Upload::announce(&scene, 1 << 20);
    frozen.send(&vec![0; (1 << 20) - 1]);

    assert_eq!(frozen.status().code(), Code::Unavailable);
    scene.apply(config_map("a", "1")).gives(Created);
}

#[test]
fn an_upload_that_is_slow_but_moving_succeeds() {
    let (scene, object) = (scene(), config_map("slow", &"x".repeat(200_000)));
    let request = ApplyRequest {
        manifests: object.manifests(),
        field_manager: MANAGER.into(),
        namespace: scene.namespace.clone(),
        ..Default::default()
    };

    // In all it takes longer than an upload may be silent.
    let upload = Upload::announce(&scene, request.encoded_len());
    for piece in request.encode_to_vec().chunks(11_000) {
        thread::sleep(Duration::from_millis(500));
        upload.send(piece);
    }

    assert_eq!(upload.status().code(), Code::Ok);
    assert_eq!(scene.cluster.get(&object)["data"], object["data"]);
}

#[test]
fn connections_that_stall_on_the_health_port_give_way_to_new_ones() {
    let scene = scene().restarted(&["--health-listen=127.0.0.1:0"]);
    let address = scene.applyd.announcement["healthEndpoint"]
        .as_str()
        .unwrap();

    let stall = |start: &&str| {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(start.as_bytes()).unwrap();
        stream
    };
    let starts = [
        "",
        "GET /healthz HTTP/1.1\r\n",
        "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    ];
    let mut stalled: Vec<_> = starts.iter().cycle().take(300).map(stall).collect();

    assert_eq!(scene.applyd.health_page("/healthz").unwrap().0, 200);
    assert!(is_healthy(address));
    scene.apply(config_map("a", "1")).gives(Created);

    let files = std::fs::read_dir(format!("/proc/{}/fd", scene.applyd.process.id()));
    assert!(files.unwrap().count() < 100);
    assert_eq!(
        stalled[0].read(&mut [0]).unwrap(),
        0,
        "the oldest is closed"
    );
}
