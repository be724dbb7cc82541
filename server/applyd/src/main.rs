//! The applyd binary.

fn main() {}
