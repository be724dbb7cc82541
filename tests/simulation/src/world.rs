//! All that the tasks of one run share. Every change to the cluster passes
//! through here, and is judged at once.

use std::sync::Arc;
use std::time::Duration;

use applyd_fake::Fake;
use bytes::Bytes;
use fastrand::Rng;
use http::{Request, Response};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;

use crate::api::{self, Object};
use crate::invariants::{self, Invariants, Verdict, Violation};
use crate::member::Member;
use crate::model::{Author, Change, Model};
use crate::operator::Sidecar;
use crate::scenario::Scenario;
use crate::trace::{Trace, describe};

/// There is one thread. The lock is for kube, which wants its service `Send`.
pub type Shared = Arc<Mutex<World>>;

pub struct World {
    pub fake: Fake,
    pub rng: Rng,
    pub scenario: Scenario,
    pub sidecars: Vec<Sidecar>,
    /// The sidecar that gets all calls, once one does.
    pub leader: Option<usize>,
    pub model: Model,
    pub trace: Trace,
    /// Faults have stopped.
    pub is_calm: bool,
    /// Wakes watches and controllers.
    pub changed: Arc<Notify>,
    pub invariants: Invariants,
    /// The first. What follows it is not judged or traced.
    pub violation: Option<Violation>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        // For the fake's uids and the engines' jitter.
        fastrand::seed(rng.u64(..));

        let scenario = Scenario::draw(&mut rng);
        let fake = Fake::stepped();
        api::define_kinds(&fake, &scenario.members);
        api::define_storage_class(&fake);
        fake.take_transitions();

        let mut trace = Trace::default();
        trace.note(format_args!("{scenario:?}"));

        let model = Model {
            options: scenario.roll_out.clone().unwrap_or_default(),
            is_short_of_memory: scenario.watch.is_some_and(|it| it.memory < 1 << 20),
            ..Model::default()
        };
        Self {
            fake,
            rng,
            scenario,
            sidecars: Vec::new(),
            leader: None,
            model,
            trace,
            is_calm: false,
            changed: Arc::default(),
            invariants: Invariants::default(),
            violation: None,
        }
    }

    pub fn note(&mut self, text: impl std::fmt::Display) {
        if self.violation.is_none() {
            self.trace.note(text);
        }
    }

    pub fn detail(&mut self, text: impl std::fmt::Display) {
        if self.violation.is_none() {
            self.trace.detail(text);
        }
    }

    pub fn judge(&mut self, verdict: Verdict) {
        if let Err(violation) = verdict {
            self.note(format_args!("VIOLATION {violation}"));
            self.violation.get_or_insert(violation);
        }
    }

    /// Mostly as long as a request or a call takes, and at times longer than a
    /// lease lasts.
    pub fn pause(&mut self) -> Duration {
        let most = match self.rng.u8(..10) {
            _ if self.is_calm => 20,
            0..4 => 60,
            4..8 => 600,
            _ => 8_000,
        };
        Duration::from_millis(self.rng.u64(1..=most))
    }

    /// Whether a workload needs more time, so that calls find it not yet ready.
    pub fn is_slow(&mut self) -> bool {
        !self.is_calm && self.rng.u8(..3) > 0
    }

    pub fn send(&mut self, author: Author, request: Request<Bytes>) -> Response<Bytes> {
        let response = api::send(&self.fake, request);
        self.observe(author);
        response
    }

    /// A write by someone who does not use applyd. It must succeed.
    pub fn write(&mut self, who: &'static str, method: &str, uri: &str, body: Value) {
        let response = self.send(Author::Other(who), api::request(method, uri, who, &body));
        assert!(response.status().is_success(), "{:?}", response.body());
    }

    /// False if the collector has nothing to do.
    pub fn collect_one(&mut self) -> bool {
        let has_acted = self.fake.collect_one();
        self.observe(Author::Collector);
        has_acted
    }

    fn observe(&mut self, author: Author) {
        for transition in self.fake.take_transitions() {
            let mut change = Change {
                step: self.model.tick(),
                revision: transition.revision,
                author,
                member: None,
                old: transition.old.map(Arc::new),
                new: transition.new.map(Arc::new),
            };
            let name = change.object().name().to_owned();
            change.member = Member::named(&name);

            match &change.new {
                Some(new) => self.model.objects.insert(name, Arc::clone(new)),
                None => self.model.objects.remove(&name),
            };
            self.note(describe(&self.model, &change));

            let verdict = self.invariants.before(&change, &self.model, &self.scenario);
            self.judge(verdict);

            // To write a status is not to write to the set.
            if let (Author::Call { id, sent }, Some(member)) = (author, change.member)
                && !self.model.calls[id].view.intent.names_only_status(member)
            {
                let call = &mut self.model.calls[id];
                call.first_write.get_or_insert(change.step);
                call.first_sent.get_or_insert(sent);
            }
            self.model.changes.push(change);
            self.judge(invariants::after(&self.model));
            self.changed.notify_waiters();
        }
    }
}
