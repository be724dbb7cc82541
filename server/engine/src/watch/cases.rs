//! Handing out changes to be judged, which takes I/O, and taking the verdicts.

use std::sync::Arc;

use applyd_api::v1::{Readiness, ReadyState, Trigger, TriggerCause};
use applyd_decide::address::Address;
use applyd_decide::readiness::changes_with_time;
use applyd_decide::watch::{Concern, Gist, Role, Selection, Trail};

use super::entry::{Doubt, Entry, Follower, Key, Seen, SetId, Told};
use super::state::State;

/// One object that has changed, or whose text has to go.
pub struct Case {
    key: Arc<Key>,
    pub address: Address,
    pub latest: Option<Seen>,
    /// It has left a watch by label. Only a read tells whether it is deleted.
    pub may_be_unlabelled: bool,
    pub hearings: Vec<Hearing>,
}

/// One set's side of a case.
pub struct Hearing {
    set: SetId,
    turn: u32,
    pub concern: Arc<Concern>,
    pub told: Told,
    /// Otherwise it is heard only so that the object's text can go.
    pub has_news: bool,
    /// One write has led from `told` to the latest, and if that was our
    /// manager's, it is no news.
    pub trusts_manager: bool,
}

/// What a hearing has come to.
pub struct Verdict {
    /// That of the latest version.
    pub gist: Option<Gist>,
    pub finding: Option<Finding>,
}

/// A change that calls for an Apply.
pub struct Finding {
    pub cause: TriggerCause,
    pub trail: Trail,
    pub readiness: Option<Readiness>,
}

impl State {
    pub fn next_case(&mut self) -> Option<Case> {
        loop {
            let key = self.dirty.pop_first()?;
            let Some(entry) = self.entries.get(&key) else {
                continue;
            };

            let heard = entry.followers.iter().filter(|it| self.is_heard(entry, it));
            let heard: Vec<&Follower> = heard.collect();
            let is_worth_asking = |it: &&Follower| {
                let is_triggered = self.sets.get(&it.set).is_some_and(|it| it.is_triggered);
                !it.is_muted && !is_triggered && it.told.seen().is_some_and(|it| !it.is_terminating)
            };
            // Two sets that retain one object with different content would fight for ever.
            let is_shared = self.selection(&key) == Selection::Unlabelled
                && entry.followers.len() > 1
                && (entry.revision == entry.written || entry.writes_underway > 0);

            return Some(Case {
                address: self.shelves.all[key.shelf].address(&key),
                latest: entry.seen.clone(),
                may_be_unlabelled: self.selection(&key) == Selection::Members
                    && entry.seen.is_none()
                    && heard.iter().any(is_worth_asking),
                hearings: heard
                    .into_iter()
                    .map(|it| hearing(entry, it, is_shared))
                    .collect(),
                key,
            });
        }
    }

    /// For a case that gets no verdicts.
    pub fn reopen_case(&mut self, case: &Case) {
        self.review(&case.key);
    }

    pub(super) fn has_cases(&self) -> bool {
        !self.dirty.is_empty()
    }

    fn is_heard(&self, entry: &Entry, follower: &Follower) -> bool {
        let is_idle = self.sets.get(&follower.set).is_some_and(|it| it.calls == 0);
        let lacks_gist = matches!(follower.told, Told::Version { gist: None, .. });

        is_idle
            && (follower.has_news(entry.seen.as_ref()) || (lacks_gist && self.budget.is_exceeded()))
    }

    /// `is_unlabelled` says that a read has found the object, without its label.
    pub fn close_case(&mut self, case: &Case, verdicts: Vec<Verdict>, is_unlabelled: bool) {
        let mut is_overtaken = false;
        for (hearing, verdict) in case.hearings.iter().zip(verdicts) {
            is_overtaken |= !self.close_hearing(case, hearing, verdict);
        }

        if let (Some(entry), true) = (self.entries.get_mut(&case.key), is_unlabelled) {
            entry.doubt = Doubt::UntilRead;
        }
        let revision = |seen: Option<&Seen>| seen.map(|it| it.revision);
        let now = self.entries.get(&case.key).and_then(|it| it.seen.as_ref());

        if is_overtaken || now.is_none() || revision(now) != revision(case.latest.as_ref()) {
            self.review(&case.key);
        } else if self.budget.is_exceeded() {
            self.shed(case);
        }
    }

    /// Says whether the verdict still held.
    fn close_hearing(&mut self, case: &Case, hearing: &Hearing, verdict: Verdict) -> bool {
        let (key, id, role) = (&case.key, &hearing.set, hearing.concern.role());
        let is_idle = self.sets.get(id).is_some_and(|it| it.calls == 0);
        let is_named_elsewhere = self.is_named_in_another_version(key, id);
        let follower = self.follower(key, id, role);
        let Some(follower) = follower.filter(|it| is_idle && it.turn == hearing.turn) else {
            return false;
        };

        let is_going = case.latest.as_ref().is_none_or(|it| it.is_terminating);
        follower.is_muted &= is_going || role == Role::Parent;
        let is_news = match (role, &hearing.told) {
            _ if follower.is_muted || !hearing.has_news => false,
            _ if follower.is_called => true,
            // A call that writes to a set writes its parent.
            (Role::Parent, _) => false,
            (_, Told::Absent) => !is_named_elsewhere,
            _ => true,
        };

        let is_called = follower.is_called;
        let was_seen_by_call = is_called && follower.is_muted;
        follower.is_due = false;
        follower.tell(match &case.latest {
            Some(seen) => Told::Version {
                seen: seen.clone(),
                readiness: None,
                gist: verdict.gist.map(Box::new),
            },
            None => Told::Absent,
        });

        if let (Some(finding), true) = (verdict.finding, is_news) {
            self.announce(case, hearing, finding);
        }
        let has_left = !self.entries.get(key).is_some_and(|it| it.is_in(id));
        if role == Role::Parent && case.latest.is_none() && has_left {
            // A call that has pruned its last member may still retain or read others.
            if !was_seen_by_call || self.is_empty(id) {
                self.disband(id);
            }
        } else if !is_called && has_left && !self.is_named(key, id, role) {
            self.unfollow(key, id, role);
        }
        true
    }

    fn announce(&mut self, case: &Case, hearing: &Hearing, finding: Finding) {
        let mut member = case.address.to_name().reference(None);
        if let Some(seen) = case.latest.as_ref().or(hearing.told.seen()) {
            (member.uid, member.resource_version) =
                (seen.uid.to_string(), seen.revision.to_string());
        }

        self.trigger(&hearing.set, finding.cause, |trigger| Trigger {
            member: (finding.cause != TriggerCause::Resync).then_some(member),
            paths: finding.trail.paths,
            managers: finding.trail.managers,
            readiness: finding.readiness,
            ..trigger
        });
    }

    pub(super) fn is_named(&self, key: &Key, id: &str, role: Role) -> bool {
        let latest = self.sets.get(id).and_then(|it| it.latest.as_ref());
        let order = |(named, its): &(Arc<Key>, Role)| (&**named, *its).cmp(&(key, role));

        latest.is_some_and(|(_, named)| named.binary_search_by(order).is_ok())
    }

    /// A kind is watched at its preferred version until a call names another.
    fn is_named_in_another_version(&self, key: &Key, id: &str) -> bool {
        let kind = self.shelves.all[key.shelf].resource.kind.group_kind();
        let mut others = self
            .shelves
            .of_kind(kind)
            .filter(|(shelf, _)| *shelf != key.shelf);

        others.any(|(shelf, _)| {
            self.is_named(
                &Key {
                    shelf,
                    ..key.clone()
                },
                id,
                Role::Child,
            )
        })
    }

    /// Lets go of an object's text, once every follower can do with its gist.
    fn shed(&mut self, case: &Case) {
        let Some(entry) = self.entries.get_mut(&case.key) else {
            return;
        };
        let can_do_without = |follower: &Follower| match &follower.told {
            Told::Version { gist: None, .. } => false,
            Told::Version { gist: Some(it), .. } => {
                it.readiness.state() == ReadyState::Ready || !changes_with_time(case.address.kind())
            }
            Told::Nothing | Told::Absent => true,
        };
        let seen = entry.seen.as_ref();
        if !entry
            .followers
            .iter()
            .all(|it| !it.has_news(seen) && can_do_without(it))
        {
            return;
        }

        let told = entry
            .followers
            .iter_mut()
            .filter_map(|it| match &mut it.told {
                Told::Version { seen, .. } => Some(seen),
                Told::Nothing | Told::Absent => None,
            });
        for seen in told.chain(&mut entry.seen) {
            seen.text = None;
        }
    }
}

/// `is_shared` says that the latest version may be what another set has applied.
fn hearing(entry: &Entry, follower: &Follower, is_shared: bool) -> Hearing {
    Hearing {
        set: Arc::clone(&follower.set),
        turn: follower.turn,
        concern: Arc::clone(&follower.concern),
        told: follower.told.clone(),
        has_news: follower.has_news(entry.seen.as_ref()),
        trusts_manager: (is_shared || !follower.is_called) && follower.steps == 1,
    }
}
