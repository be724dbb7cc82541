//! The verbs of applyd, over a Kubernetes client.
