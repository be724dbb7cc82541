//! The one exit of a call, where secrets are masked, events are bounded and
//! results are counted.

mod bounds;
mod details;
mod mask;
mod outlet;
mod patch;
mod report;
mod spellings;
mod stream;
mod tally;
mod watch;

pub use bounds::extract_response;
pub use outlet::{Outlet, Queued};
pub use patch::{PatchReport, parts_in};
pub use report::{Report, Writer};
pub use stream::{Event, Progressing, Stream};
pub use tally::Outlook;
pub use watch::{health, member};
