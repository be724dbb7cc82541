//! Telling whoever keeps copies of objects about every write that is made.

use applyd_decide::address::Address;

/// What a write has come to.
#[derive(Clone, Copy)]
pub enum Aftermath<'a> {
    /// The object is now this JSON.
    Stored(&'a [u8]),
    /// The same, but the JSON has only its metadata.
    Changed(&'a [u8]),
    /// The object with this uid is deleted, and perhaps not yet gone.
    Deleted(&'a str),
    /// It was refused, and nothing was learnt of the object.
    Nothing,
    /// It may have landed, or the object was not as we believed.
    Doubt,
}

/// To be called once, when the write is over.
pub type Testimony = Box<dyn FnOnce(Aftermath<'_>) + Send>;

pub trait Witness: Send + Sync {
    /// Called before the write is sent. None if it is of no interest.
    fn before_write(&self, address: &Address) -> Option<Testimony>;
}

/// A write on its way. One that is dropped, with its call, may still land.
pub(super) struct Underway(pub(super) Option<Testimony>);

impl Underway {
    pub(super) fn end(&mut self, aftermath: Aftermath<'_>) {
        if let Some(testify) = self.0.take() {
            testify(aftermath);
        }
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        self.end(Aftermath::Doubt);
    }
}
