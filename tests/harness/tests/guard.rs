//! Nothing of a control plane outlives the program that started it.
#![cfg(test)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use applyd_harness::{Cluster, eventually};

fn leaves_nothing_behind(end: fn(&mut Child)) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_control-plane"));
    let mut plane = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let kubeconfig = BufReader::new(plane.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let folder = Path::new(&kubeconfig).parent().unwrap();
    Cluster::connect(Path::new(&kubeconfig))
        .unwrap()
        .read("/version")
        .ok();
    let pids: Vec<_> = fs::read_dir(folder.join("pids"))
        .unwrap()
        .map(|pid| pid.unwrap().file_name())
        .collect();
    // A process that is dead but not yet reaped has an empty command line.
    let command_line =
        |pid| fs::read(Path::new("/proc").join(pid).join("cmdline")).unwrap_or_default();
    let running = || {
        pids.iter()
            .filter(|pid| !command_line(*pid).is_empty())
            .count()
    };
    assert_eq!(running(), 2);

    end(&mut plane);
    plane.wait().unwrap();
    eventually("the processes and the folder are gone", || {
        running() == 0 && !folder.exists()
    });
}

#[test]
fn a_control_plane_stops_when_its_standard_input_closes() {
    leaves_nothing_behind(|plane| plane.stdin = None);
}

#[test]
fn a_control_plane_stops_when_its_program_is_killed() {
    leaves_nothing_behind(|plane| plane.kill().unwrap());
}
