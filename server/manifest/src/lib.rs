//! Text to Kubernetes objects, read as kubectl reads it.
