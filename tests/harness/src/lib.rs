//! Control planes and applyd processes for tests and benchmarks.
