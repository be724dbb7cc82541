//! Sockets and ports.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use applyd_harness::{Applyd, Sandbox};

use super::{applyd, complaint, one_line, serve};

fn socket(sandbox: &Sandbox) -> String {
    format!("unix://{}", sandbox.path("applyd.sock").display())
}

fn serve_on(endpoint: &str) -> Applyd {
    serve()
        .args(["--fake", "--listen", endpoint])
        .start()
        .unwrap()
}

fn is_healthy(sandbox: &Sandbox, endpoint: &str) -> bool {
    applyd(sandbox, &["health"])
        .env("APPLYD_ENDPOINT", endpoint)
        .output()
        .unwrap()
        .status
        .success()
}

#[test]
fn it_announces_every_endpoint_in_one_line_and_serves_on_each() {
    let sandbox = Sandbox::new().unwrap();
    let server = serve_on(&format!("{},localhost:0", socket(&sandbox)));

    let endpoints = server.announcement["endpoints"].as_array().unwrap();
    assert_eq!(
        server.process.stdout(),
        format!("{{\"endpoints\":[{},{}]}}\n", endpoints[0], endpoints[1])
    );
    assert_eq!(endpoints[0], socket(&sandbox));
    assert!(
        endpoints
            .iter()
            .all(|endpoint| is_healthy(&sandbox, endpoint.as_str().unwrap()))
    );
}

#[test]
fn one_variable_tells_the_server_and_its_probe_where_the_socket_is() {
    let sandbox = Sandbox::new().unwrap();
    let mut command = applyd(&sandbox, &["serve", "--fake"]);
    let _server = sandbox
        .spawn("applyd", command.env("APPLYD_ENDPOINT", socket(&sandbox)))
        .unwrap();
    applyd_harness::eventually("the probe passes", || {
        is_healthy(&sandbox, &socket(&sandbox))
    });
}

#[test]
fn only_its_owner_and_group_can_reach_the_socket() {
    let sandbox = Sandbox::new().unwrap();
    let _server = serve_on(&socket(&sandbox));
    assert_eq!(
        fs::metadata(sandbox.path("applyd.sock"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o660
    );
}

#[test]
fn the_socket_of_a_killed_applyd_is_taken_over() {
    let sandbox = Sandbox::new().unwrap();
    serve_on(&socket(&sandbox)).process.kill();
    assert!(sandbox.path("applyd.sock").exists());
    let said = one_line(&mut applyd(
        &sandbox,
        &["health", "--endpoint", &socket(&sandbox)],
    ));
    assert!(
        said.contains("cannot reach applyd at unix://") && said.contains("refused"),
        "{said}"
    );

    assert!(serve_on(&socket(&sandbox)).info().unwrap().fake);
}

#[test]
fn a_live_socket_is_never_stolen_even_from_a_process_that_is_frozen() {
    let sandbox = Sandbox::new().unwrap();
    let first = serve_on(&socket(&sandbox));
    first.process.signal("STOP").unwrap();

    let said = one_line(&mut applyd(
        &sandbox,
        &["serve", "--fake", "--listen", &socket(&sandbox)],
    ));
    assert!(
        said.ends_with("applyd.sock: another process is listening there"),
        "{said}"
    );
    first.process.signal("CONT").unwrap();
    assert!(is_healthy(&sandbox, &socket(&sandbox)));
}

#[test]
fn of_many_that_race_for_a_stale_socket_exactly_one_gets_it() {
    let sandbox = Sandbox::new().unwrap();
    serve_on(&socket(&sandbox)).process.kill();
    let start = || {
        serve()
            .args(["--fake", "--listen", &socket(&sandbox)])
            .start()
    };
    let started: Vec<_> = std::thread::scope(|scope| {
        [(); 6]
            .map(|()| scope.spawn(start))
            .into_iter()
            .filter_map(|racer| racer.join().unwrap().ok())
            .collect()
    });
    assert_eq!(started.len(), 1);
    assert!(is_healthy(&sandbox, &socket(&sandbox)));
}

#[test]
fn a_file_in_the_sockets_place_is_left_alone() {
    let sandbox = Sandbox::new().unwrap();
    let file = sandbox.write("applyd.sock", "precious").unwrap();
    let said = one_line(&mut applyd(
        &sandbox,
        &["serve", "--fake", "--listen", &socket(&sandbox)],
    ));
    assert!(
        said.ends_with("something that is not a socket is there"),
        "{said}"
    );
    assert_eq!(fs::read_to_string(file).unwrap(), "precious");
}

#[test]
fn a_start_that_fails_on_its_second_address_leaves_no_socket() {
    let (sandbox, other) = (Sandbox::new().unwrap(), serve_on("127.0.0.1:0"));
    let args = [
        "serve",
        "--fake",
        "--listen",
        &socket(&sandbox),
        "--listen",
        &other.endpoint,
    ];
    let said = one_line(&mut applyd(&sandbox, &args));
    assert!(
        said.contains(&format!(
            "cannot listen on {}: Address already in use",
            other.endpoint
        )),
        "{said}"
    );
    assert!(!sandbox.path("applyd.sock").exists());
}

#[test]
fn an_address_that_is_not_loopback_is_refused_by_flag_and_by_variable() {
    // With no cluster to be found, nothing would be bound even if the check were gone.
    let (sandbox, address) = (Sandbox::new().unwrap(), "0.0.0.0:0");
    for said in [
        complaint(&mut applyd(&sandbox, &["serve", "--listen", address])),
        complaint(applyd(&sandbox, &["serve"]).env("APPLYD_LISTEN", address)),
        complaint(applyd(&sandbox, &["serve"]).env("APPLYD_ENDPOINT", address)),
    ] {
        assert!(said.contains("not a loopback address"), "{said}");
    }
}

#[test]
fn it_removes_its_socket_and_exits_with_0_on_each_way_to_stop() {
    let sandbox = Sandbox::new().unwrap();
    for signal in [Some("TERM"), Some("INT"), None] {
        let mut server = serve()
            .args(["--fake", "--exit-with-stdin", "--listen", &socket(&sandbox)])
            .start()
            .unwrap();
        match signal {
            Some(signal) => server.process.signal(signal).unwrap(),
            None => server.process.close_stdin(),
        }
        assert_eq!(server.process.wait().unwrap().code(), Some(0));
        assert!(!sandbox.path("applyd.sock").exists());
    }
}
