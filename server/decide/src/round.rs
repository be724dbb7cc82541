//! How often a decision that lost a race is taken again.

const ROUNDS: u32 = 10;

/// One read of an object, with the decision and the write that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Round(u32);

impl Round {
    /// The round in which no race has been lost yet.
    pub const FIRST: Self = Self(0);

    /// Every round that one object gets.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..ROUNDS).map(Self)
    }

    /// How many rounds came before.
    pub fn races_lost(self) -> u32 {
        self.0
    }

    /// Whether no round follows.
    pub fn is_last(self) -> bool {
        self.0 + 1 == ROUNDS
    }
}
