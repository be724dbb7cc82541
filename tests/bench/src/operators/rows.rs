//! The rows that set the applyd operator's costs beside each peer's.

use super::{Framework, trial::Cost};
use crate::measure::{row, shown};

/// `count` is the number of Pages.
pub fn print(work: &str, count: usize, costs: &[Cost]) {
    beside(&format!("{work}, until settled"), costs, "time", |cost| {
        (cost.time.as_secs_f64(), shown(cost.time))
    });
    beside("Its requests", costs, "requests", |cost| {
        (cost.requests.total() as f64, cost.requests.each(count))
    });
    beside("Its CPU, operator and sidecar", costs, "CPU", |cost| {
        let mut text = shown(cost.cpu());
        if cost.framework == Framework::Applyd {
            text += &format!(" (sidecar {})", shown(cost.sidecar_cpu));
        }
        (cost.cpu().as_secs_f64(), text)
    });
    beside("Its API-server CPU", costs, "CPU", |cost| {
        (
            cost.api_server_cpu.as_secs_f64(),
            shown(cost.api_server_cpu),
        )
    });
    beside("Its reconciles", costs, "reconciles", |cost| {
        let text = format!("{} ({} failed)", cost.reconciles, cost.failures);
        (cost.reconciles as f64, text)
    });
}

pub fn print_memory(costs: &[Cost]) {
    let work = "Resident memory then, operator and sidecar";
    beside(work, costs, "memory", |cost| {
        (cost.mebibytes, format!("{:.0} MiB", cost.mebibytes))
    });
}

/// A row for each peer. `figure` gives the number for the ratio, and the text for the cell.
fn beside(mut work: &str, costs: &[Cost], unit: &str, figure: impl Fn(&Cost) -> (f64, String)) {
    let (ours, peers): (Vec<_>, Vec<_>) =
        (costs.iter()).partition(|cost| cost.framework == Framework::Applyd);
    let (our_number, our_text) = ours.first().map(|cost| figure(cost)).unzip();
    let our_text = our_text.unwrap_or_default();
    if peers.is_empty() {
        row(work, &our_text, "", "");
    }

    for peer in peers {
        let (number, text) = figure(peer);
        let ratio = match our_number {
            Some(ours) if number > 0.0 => format!("{:.2}x the {unit}", ours / number),
            _ => String::new(),
        };
        row(
            work,
            &our_text,
            &format!("{} {text}", peer.framework),
            &ratio,
        );
        work = "";
    }
}
