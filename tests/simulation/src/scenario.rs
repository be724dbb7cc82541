//! What holds for the whole of one seed. Each seed has only some members,
//! actions and faults, so that those few meet often.

use fastrand::Rng;

use crate::actors::Action;
use crate::intent::{Intent, VALUES, Wish};
use crate::member::Member;
use crate::options::Options;

#[derive(Debug)]
pub struct Scenario {
    pub members: Vec<Member>,
    pub actions: Vec<Action>,
    pub sidecars: usize,
    pub clean_up: CleanUp,
    /// The options for a roll-out. Half of the seeds have none.
    pub roll_out: Option<Options>,
    pub sends_generation: bool,
    pub waits: bool,
    pub forces: bool,
    pub recreates: bool,
    pub retains_login: bool,
    /// Another manager made the Widget, and the operator takes it over.
    pub migrates: bool,
    /// What a former operator made for the first owner. With any, calls have `take_over`.
    pub inherited: Vec<Member>,
    /// About how many of a hundred writes. Deletes suffer more, and reads less.
    pub faults: u32,
    pub stalls: u32,
    pub kills: u32,
    /// Half of the seeds have none.
    pub watch: Option<Watch>,
}

/// The Watch that each sidecar has open.
#[derive(Clone, Copy, Debug)]
pub struct Watch {
    pub is_scoped: bool,
    pub memory: usize,
    /// For about how many of a hundred events.
    pub mishaps: u32,
}

/// What the operator does about an owner that is being deleted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CleanUp {
    /// The owner has no finalizer.
    Nothing,
    Finalize,
    /// The same, with a finalizer that applyd puts on and takes off.
    FinalizeOnDemand,
    EmptyApply,
}

impl CleanUp {
    const ALL: [Self; 4] = [
        Self::Nothing,
        Self::Finalize,
        Self::FinalizeOnDemand,
        Self::EmptyApply,
    ];

    pub fn calls_finalize(self) -> bool {
        matches!(self, Self::Finalize | Self::FinalizeOnDemand)
    }

    /// Whether the operator itself adds and removes a finalizer.
    pub fn has_own_finalizer(self) -> bool {
        matches!(self, Self::Finalize | Self::EmptyApply)
    }
}

impl Scenario {
    pub fn draw(rng: &mut Rng) -> Self {
        let rolls_out = rng.bool();
        let clean_up = pick(rng, &CleanUp::ALL);
        let members = draw_members(rng, rolls_out, clean_up);

        let mut actions = Action::OPTIONAL.to_vec();
        actions.retain(|_| rng.u8(..5) < 2);
        if clean_up == CleanUp::FinalizeOnDemand {
            actions.push(Action::DeleteOwner);
        }

        let has_widget = members.contains(&Member::Widget);
        let migrates = has_widget && rng.u8(..3) == 0;

        let takes_over = !migrates && rng.u8(..4) == 0;
        let mut inherited = members.clone();
        inherited.retain(|it| takes_over && Member::PLAIN.contains(it) && it.can_refer_to_owner());

        let mut roll_out =
            rolls_out.then(|| Options::draw(rng, &members, clean_up.calls_finalize()));
        if let Some(options) = &mut roll_out {
            options.adopts_one &= migrates;
            actions.extend([
                Action::Reconcile,
                Action::ChangeIntent,
                Action::ChangeIntent,
            ]);
            if options.renamed.is_some() {
                actions.extend([Action::Rename; 2]);
            }
        }

        let watch = rng.bool().then(|| Watch {
            is_scoped: rng.bool(),
            memory: pick(rng, &[1, 4 << 10, 1 << 20, 1 << 20, 1 << 20, 1 << 20]),
            mishaps: pick(rng, &[0, 5, 25]),
        });
        if watch.is_some() {
            let drifts = [Action::Edit, Action::DeleteMember, Action::Unlabel];
            actions.extend([pick(rng, &drifts), pick(rng, &drifts), Action::Reopen]);
        }

        Self {
            watch,
            members,
            actions,
            sidecars: rng.usize(if watch.is_some() { 1..=3 } else { 2..=3 }),
            clean_up,
            roll_out,
            sends_generation: rng.u8(..4) > 0,
            waits: (has_widget || rolls_out) && rng.bool(),
            forces: rng.bool(),
            recreates: rng.u8(..4) > 0,
            retains_login: rng.u8(..4) == 0,
            migrates,
            inherited,
            faults: pick(rng, &[0, 5, 15]),
            stalls: pick(rng, &[0, 8, 20]),
            kills: pick(
                rng,
                if rolls_out {
                    &[0, 3, 8, 8]
                } else {
                    &[0, 0, 3, 8]
                },
            ),
        }
    }

    pub fn first_intent(&self, rng: &mut Rng) -> Intent {
        let mut intent = Intent {
            size: 1,
            ..Intent::default()
        };

        for &member in &self.members {
            if intent.members.is_empty() || rng.u8(..4) > 0 {
                self.add(&mut intent, member, rng);
            }
        }
        intent
    }

    /// It differs in a member or two, and is never empty.
    pub fn next_intent(&self, previous: &Intent, rng: &mut Rng) -> Intent {
        let mut intent = previous.clone();
        intent.allow_data_loss = self.members.contains(&Member::Claim) && rng.u8(..4) == 0;

        for _ in 0..rng.u8(1..=3) {
            let member = pick(rng, &self.members);
            let goes = rng.u8(..if member.kept_field().is_some() { 4 } else { 2 }) == 0;
            let mut others = intent.members.keys().filter(|it| **it != member);

            if goes && others.any(|it| *it != Member::Hook) && intent.members.contains_key(&member)
            {
                intent.members.remove(&member);
            } else {
                self.add(&mut intent, member, rng);
            }
        }

        if intent.names(Member::Database) && rng.u8(..4) > 0 {
            intent.size += 1;
        }

        let has_widget = |it: &Intent| it.members.contains_key(&Member::Widget);
        intent.writes_status = has_widget(previous) && !has_widget(&intent) && rng.u8(..3) == 0;
        intent
    }

    fn add(&self, intent: &mut Intent, member: Member, rng: &mut Rng) {
        intent.members.insert(member, self.wish(member, rng));
        intent.members.retain(|it, _| Some(*it) != member.rival());
    }

    fn wish(&self, member: Member, rng: &mut Rng) -> Wish {
        Wish {
            value: pick(rng, &VALUES),
            retain: match member {
                Member::Login => self.retains_login,
                Member::Claim => rng.u8(..3) == 0,
                _ => false,
            },
            recreate: member == Member::Broker || (self.recreates && member == Member::Login),
        }
    }
}

fn draw_members(rng: &mut Rng, rolls_out: bool, clean_up: CleanUp) -> Vec<Member> {
    let mut members = Member::PLAIN.to_vec();
    rng.shuffle(&mut members);
    members.truncate(if rolls_out {
        rng.usize(1..=2)
    } else {
        rng.usize(2..=4)
    });
    if rng.u8(..4) == 0 && !members.contains(&Member::Login) {
        members[0] = Member::Login;
    }
    if clean_up == CleanUp::FinalizeOnDemand {
        members.push(pick(rng, &[Member::Class, Member::Far]));
    }

    if rolls_out {
        let groups: [&[Member]; 8] = [
            &[Member::Widget],
            &[Member::Database],
            &[Member::Database],
            &[Member::Database, Member::Blue],
            &[Member::Migration],
            &[Member::Migration],
            &[Member::Door, Member::Gate],
            &[Member::Hook],
        ];
        for _ in 0..rng.u8(1..=2) {
            members.extend(pick(rng, &groups));
        }
    }

    members.sort();
    members.dedup();
    members
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
