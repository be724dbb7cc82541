//! An in-memory Kubernetes API server with true server-side apply.
