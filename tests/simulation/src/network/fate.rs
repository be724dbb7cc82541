//! What can befall one request.

use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
use http::Response;
use serde_json::json;

use crate::scenario::pick;
use crate::world::World;

/// The API server gives up on a request after a minute.
pub const LONGEST_DELAY: Duration = Duration::from_secs(60);
const LATENCY: Duration = Duration::from_millis(15);

/// What a request is for.
#[derive(Clone, Copy)]
pub enum Errand {
    Read,
    WriteMember,
    DeleteMember,
    WriteOther,
}

pub struct Fate {
    pub request_delay: Duration,
    pub lands: bool,
    pub reply_delay: Duration,
    pub reply: Reply,
    pub kills_sender: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    True,
    Silence,
    Fault(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    ConnectionRefused,
    Throttled,
    /// A gateway's 404, in plain text.
    PageNotFound,
    QuotaBusy,
    QuotaExceeded,
    WebhookDenial,
    ConnectionReset,
    InternalError,
    Unavailable,
    GatewayTimeout,
}

impl Fate {
    pub fn draw(world: &mut World, errand: Errand) -> Self {
        let (rng, scenario) = (&mut world.rng, &world.scenario);
        let mut latency = || LATENCY * rng.u32(1..=15) / 15;

        let mut fate = Self {
            request_delay: latency(),
            lands: true,
            reply_delay: latency(),
            reply: Reply::True,
            kills_sender: false,
        };
        if world.is_calm {
            return fate;
        }

        // Most requests are reads, and most harm is done to members.
        let odds = match errand {
            Errand::DeleteMember => 30,
            Errand::WriteMember => 70,
            Errand::WriteOther => 200,
            Errand::Read => 600,
        };
        fate.kills_sender = rng.u32(..odds) < scenario.kills;

        if rng.u32(..odds) < scenario.stalls {
            let most = pick(rng, &[500, 5_000, 10_000, LONGEST_DELAY.as_millis() as u64]);
            let stall = Duration::from_millis(rng.u64(most / 4..=most));

            match rng.u8(..3) {
                0 => fate.reply_delay = stall,
                _ => fate.request_delay = stall,
            }
        }

        if rng.u32(..odds) < scenario.faults {
            let refusals = match errand {
                Errand::WriteMember => &Fault::REFUSALS[..],
                _ => &Fault::REFUSALS[..3],
            };

            (fate.reply, fate.lands) = match rng.u8(..8) {
                0..3 => (Reply::Fault(pick(rng, refusals)), false),
                3..7 => (Reply::Fault(pick(rng, &Fault::UNCLEAR)), rng.u8(..3) > 0),
                _ => (Reply::Silence, rng.bool()),
            };
        }
        fate
    }

    pub fn is_plain(&self) -> bool {
        self.reply == Reply::True && self.request_delay.max(self.reply_delay) <= LATENCY
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.lands {
            true => write!(out, "lands in {:?}", self.request_delay)?,
            false => write!(out, "never lands")?,
        }

        match self.reply {
            Reply::True => write!(out, ", the reply takes {:?}", self.reply_delay),
            Reply::Silence => write!(out, ", no reply"),
            Reply::Fault(fault) => write!(out, ", {fault:?} in {:?}", self.reply_delay),
        }
    }
}

impl Reply {
    /// Whether it may reach the sender before the request lands.
    pub fn is_early(self) -> bool {
        self != Self::True
    }
}

impl Fault {
    /// These say that nothing was done. The last three come from admission.
    const REFUSALS: [Self; 6] = [
        Self::ConnectionRefused,
        Self::Throttled,
        Self::PageNotFound,
        Self::QuotaBusy,
        Self::QuotaExceeded,
        Self::WebhookDenial,
    ];

    /// After these, the request may have landed, or may yet.
    const UNCLEAR: [Self; 4] = [
        Self::ConnectionReset,
        Self::InternalError,
        Self::Unavailable,
        Self::GatewayTimeout,
    ];

    pub fn response(self) -> io::Result<Response<Bytes>> {
        match self {
            Self::ConnectionRefused => Err(io::ErrorKind::ConnectionRefused.into()),
            Self::ConnectionReset => Err(io::ErrorKind::ConnectionReset.into()),
            Self::PageNotFound => reply(404, "404 page not found\n".to_owned()),
            Self::Unavailable => reply(503, "upstream connection reset".to_owned()),
            Self::Throttled => status(429, "TooManyRequests", "too many requests"),
            Self::InternalError => status(500, "", "etcdserver: request timed out"),
            Self::GatewayTimeout => status(504, "Timeout", "request did not complete in time"),
            Self::QuotaExceeded => status(403, "Forbidden", "exceeded quota: objects"),
            Self::QuotaBusy => status(
                409,
                "Conflict",
                "Operation cannot be fulfilled on resourcequotas \"objects\": \
                 the object has been modified",
            ),
            Self::WebhookDenial => status(
                400,
                "",
                "admission webhook \"policy.example.com\" denied the request: not now",
            ),
        }
    }
}

fn status(code: u16, reason: &str, message: &str) -> io::Result<Response<Bytes>> {
    let mut status = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure",
        "code": code, "reason": reason, "message": message,
    });
    if code == 409 {
        status["details"] = json!({"kind": "resourcequotas", "name": "objects"});
    }

    reply(code, status.to_string())
}

fn reply(code: u16, body: String) -> io::Result<Response<Bytes>> {
    let response = Response::builder().status(code).body(body.into());
    response.map_err(io::Error::other)
}
