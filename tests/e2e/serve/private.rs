//! `--private`, which the clients' spawn runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use applyd_api::v1::GetInfoRequest;
use applyd_harness::{Applyd, Sandbox, block_on, eventually};
use tonic::{Code, Request};

use super::serve;
use crate::APPLYD;

fn ask(applyd: &Applyd, token: Option<&str>) -> Code {
    let mut request = Request::new(GetInfoRequest {});
    if let Some(token) = token {
        let header = format!("Bearer {token}").parse().unwrap();
        request.metadata_mut().insert("authorization", header);
    }

    let reply = block_on(applyd.client().get_info(request));
    reply.map_or_else(|status| status.code(), |_| Code::Ok)
}

fn token(applyd: &Applyd) -> String {
    applyd.announcement["token"].as_str().unwrap().to_owned()
}

#[test]
fn only_its_own_token_is_served_on_a_socket_and_without_a_folder_on_loopback() {
    let start = |folder| {
        serve()
            .fake()
            .args(["--private"])
            .env("TMPDIR", folder)
            .start()
            .unwrap()
    };
    let [on_socket, on_port] = ["/tmp", "/absent"].map(start);
    assert!(on_socket.endpoint.starts_with("unix:///tmp/applyd-"));
    assert!(on_port.endpoint.starts_with("127.0.0.1:"));

    for (applyd, other) in [(&on_socket, &on_port), (&on_port, &on_socket)] {
        assert_eq!(ask(applyd, Some(&token(applyd))), Code::Ok);
        for wrong in [None, Some(""), Some(&*token(other))] {
            assert_eq!(ask(applyd, wrong), Code::Unauthenticated);
        }
        assert!(!applyd.process.stderr().contains(&token(applyd)));
    }

    for mut applyd in [on_socket, on_port] {
        applyd.process.close_stdin();
        assert!(applyd.process.wait().unwrap().success());
    }
}

#[test]
fn its_folder_is_its_users_alone_and_goes_with_it_and_ctrl_c_is_left_to_its_parent() {
    let mut applyd = serve().fake().args(["--private"]).start().unwrap();
    let socket = applyd.endpoint.trim_start_matches("unix://").to_owned();
    let folder = Path::new(&socket).parent().unwrap();
    assert_eq!(
        fs::metadata(folder).unwrap().permissions().mode() & 0o777,
        0o700
    );

    applyd.process.signal("INT").unwrap();
    assert_eq!(ask(&applyd, Some(&token(&applyd))), Code::Ok);

    applyd.process.close_stdin();
    assert!(applyd.process.wait().unwrap().success());
    assert!(applyd.process.stderr().contains("standard input closed") && !folder.exists());
}

#[test]
fn it_ends_with_a_parent_that_is_killed_although_its_input_stays_open() {
    let sandbox = Sandbox::new().unwrap();
    let mut command = sandbox.command("sh");
    command.args(["-c", r#""$0" serve --fake --private; exit"#, APPLYD]);
    let parent = sandbox.spawn("parent", &mut command).unwrap();
    eventually("it listens", || parent.stdout().contains("token"));

    parent.signal("KILL").unwrap();
    eventually("it ends", || {
        parent.stderr().contains("the parent has ended")
    });
}
