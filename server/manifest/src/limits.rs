//! What one call may read, and the account of what it has read so far.

use crate::error::{ErrorKind, Fault};

const MIB: usize = 1 << 20;

/// How much a [`Reader`](crate::Reader) accepts.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Limits {
    /// Bytes of text, counting what aliases expand to. It also bounds memory: see [`Limits::max_memory`].
    pub max_bytes: usize,
    /// Objects, counting each item of a List.
    pub max_objects: usize,
    /// Levels of nesting, the innermost value included. At most [`Limits::DEEPEST`] take effect.
    pub max_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_bytes: 64 * MIB,
            max_objects: 10_000,
            max_depth: Self::DEEPEST,
        }
    }
}

impl Limits {
    /// The JSON parser's own limit, beyond which the API server's reply could not be read either.
    pub const DEEPEST: usize = 128;

    /// The memory that the values may take. Text alone is no bound: `{"":0}` grows a hundredfold.
    pub fn max_memory(&self) -> usize {
        self.max_bytes.saturating_mul(6).max(64 * MIB)
    }
}

/// The heap that each part of a `serde_json::Value` takes, with its allocator's overhead.
pub(crate) mod cost {
    /// The state of a parser. Charging for it bounds the time that empty documents can take.
    pub const DOCUMENT: usize = 1024;
    /// A slot in the table of anchors.
    pub const ANCHOR: usize = 160;

    pub fn string(text: &str) -> usize {
        text.len() + 32
    }

    /// A vector starts with four slots, and doubles.
    pub fn list_item(index: usize) -> usize {
        if index == 0 { 144 } else { 64 }
    }

    /// A B-tree starts with one node of eleven slots, and then splits into half-empty ones.
    pub fn map_entry(index: usize) -> usize {
        match index {
            0 => 640,
            1..11 => 0,
            11 => 1400,
            _ => 130,
        }
    }
}

/// The limit that a text ran into.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Exceeded {
    #[error("the manifests exceed the limit of {0} bytes")]
    Bytes(usize),
    #[error("the manifests exceed the limit of {0} objects")]
    Objects(usize),
    #[error("values are nested beyond the limit of {0} levels")]
    Depth(usize),
    #[error("the manifests hold too many values: they exceed the limit of {0} bytes in memory")]
    Memory(usize),
    #[error("YAML aliases expand beyond the limit of {0} bytes")]
    Aliases(usize),
}

impl Exceeded {
    pub fn at(self, offset: usize) -> Fault {
        Fault {
            offset,
            kind: ErrorKind::TooLarge,
            message: self.to_string(),
        }
    }
}

/// What is left of the [`Limits`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    limits: Limits,
    bytes: usize,
    objects: usize,
    memory: usize,
    /// The memory that there is room for just now, which may be below the limit.
    room: usize,
    lacks_room: bool,
}

impl Budget {
    pub fn new(limits: Limits, room: usize) -> Self {
        Self {
            limits,
            bytes: limits.max_bytes,
            objects: limits.max_objects,
            memory: limits.max_memory(),
            room,
            lacks_room: false,
        }
    }

    pub fn memory_spent(&self) -> usize {
        self.limits.max_memory() - self.memory
    }

    pub fn lacks_room(&self) -> bool {
        self.lacks_room
    }

    pub fn spend_text(&mut self, bytes: usize) -> Result<(), Exceeded> {
        spend(&mut self.bytes, bytes).ok_or(Exceeded::Bytes(self.limits.max_bytes))
    }

    pub fn spend_expansion(&mut self, bytes: usize) -> Result<(), Exceeded> {
        spend(&mut self.bytes, bytes).ok_or(Exceeded::Aliases(self.limits.max_bytes))
    }

    pub fn spend_object(&mut self) -> Result<(), Exceeded> {
        spend(&mut self.objects, 1).ok_or(Exceeded::Objects(self.limits.max_objects))
    }

    pub fn spend_memory(&mut self, bytes: usize) -> Result<(), Exceeded> {
        spend(&mut self.memory, bytes).ok_or(Exceeded::Memory(self.limits.max_memory()))?;

        if self.memory_spent() > self.room {
            self.lacks_room = true;
            return Err(Exceeded::Memory(self.room));
        }
        Ok(())
    }

    /// Checks that there is a level left for a value inside this many maps and lists.
    pub fn allow_nesting(&self, collections: usize) -> Result<(), Exceeded> {
        let limit = self.limits.max_depth.min(Limits::DEEPEST);
        if collections < limit {
            Ok(())
        } else {
            Err(Exceeded::Depth(limit))
        }
    }
}

fn spend(left: &mut usize, amount: usize) -> Option<()> {
    *left = left.checked_sub(amount)?;
    Some(())
}
