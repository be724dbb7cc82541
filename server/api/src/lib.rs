//! The messages and gRPC stubs of applyd, generated from `proto/`.

mod display;

/// The package `applyd.v1`.
#[allow(missing_docs, clippy::large_enum_variant, reason = "generated")]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/applyd.v1.rs"));
}

/// The service that steers the embedded fake.
pub mod fake {
    /// The package `applyd.fake.v1`.
    #[allow(missing_docs, reason = "generated")]
    pub mod v1 {
        include!(concat!(env!("OUT_DIR"), "/applyd.fake.v1.rs"));
    }
}

/// The encoded `FileDescriptorSet` of both packages, for reflection and JSON output.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// The trailer in which a failed call carries its [`v1::ApplyError`].
pub const ERROR_TRAILER: &str = "applyd-error-bin";

/// The most that a gRPC client receives in one message by default. No event is larger.
pub const MAX_EVENT_BYTES: usize = 4 << 20;
