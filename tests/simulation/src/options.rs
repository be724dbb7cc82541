//! The options for a roll-out that an operator uses throughout one seed.

use fastrand::Rng;

use crate::intent::Intent;
use crate::member::Member;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The first of each pair comes after the second.
    pub after: Vec<(Member, Member)>,
    /// The Widget is ready only once it serves.
    pub ready_when: bool,
    pub when_ready: bool,
    pub blockers_first: bool,
    pub helm_hooks: bool,
    /// The hook runs before the other members. Otherwise it runs after them.
    pub has_pre_hook: bool,
    /// The hook is not to be deleted when it has succeeded.
    pub leaves_hook: bool,
    /// What is taken over is adopted by its own manifest, and not by the call.
    pub adopts_one: bool,
    /// What a later release of the operator calls its set.
    pub renamed: Option<SetName>,
}

/// What tells one of an owner's sets from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SetName {
    pub manager: &'static str,
    pub name: &'static str,
}

impl SetName {
    pub const FIRST: Self = Self {
        manager: "operator",
        name: "",
    };
}

impl Default for SetName {
    fn default() -> Self {
        Self::FIRST
    }
}

impl Options {
    /// Finalize is for one manager, so an operator that uses it keeps that name.
    pub fn draw(rng: &mut Rng, members: &[Member], keeps_manager: bool) -> Self {
        let mut renamed = SetName::FIRST;
        if keeps_manager || rng.bool() {
            renamed.name = "main";
        } else {
            renamed.manager = "successor";
        }

        Self {
            after: draw_order(rng, members),
            ready_when: rng.bool(),
            when_ready: rng.bool(),
            blockers_first: members.contains(&Member::Door),
            helm_hooks: members.contains(&Member::Hook),
            has_pre_hook: rng.bool(),
            leaves_hook: rng.u8(..3) == 0,
            adopts_one: rng.bool(),
            renamed: rng.bool().then_some(renamed),
        }
    }

    /// The members of `intent` that `member` names in `after`.
    pub fn named_in_after(&self, member: Member, intent: &Intent) -> Vec<Member> {
        let pairs = self.after.iter().filter(|(later, _)| *later == member);
        let earlier = pairs.map(|(_, earlier)| *earlier);

        earlier
            .filter(|it| intent.members.contains_key(it))
            .collect()
    }

    /// The same, with the order that a hook brings.
    pub fn prerequisites(&self, member: Member, intent: &Intent) -> Vec<Member> {
        let comes_first = |it: &Member| match (member, *it) {
            (Member::Hook, Member::Hook) => false,
            (Member::Hook, _) => !self.has_pre_hook,
            (_, earlier) => earlier == Member::Hook && self.has_pre_hook,
        };

        let mut earlier = self.named_in_after(member, intent);
        earlier.extend(intent.members.keys().copied().filter(comes_first));
        earlier
    }
}

/// Pairs that form no cycle, neither with a hook nor with `restart_on`.
fn draw_order(rng: &mut Rng, members: &[Member]) -> Vec<(Member, Member)> {
    let mut order = members.to_vec();
    order.retain(|it| *it != Member::Hook);
    rng.shuffle(&mut order);

    let database = order.iter().position(|it| *it == Member::Database);
    let last_source = order.iter().rposition(|it| it.restarts_database());
    if let (Some(database), Some(source)) = (database, last_source) {
        order.swap(database, database.max(source));
    }

    let mut pairs = Vec::new();
    for (index, &later) in order.iter().enumerate() {
        for &earlier in &order[..index] {
            if rng.u8(..6) < if earlier.takes_time() { 4 } else { 1 } {
                pairs.push((later, earlier));
            }
        }
    }
    pairs
}
