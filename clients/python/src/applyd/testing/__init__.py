"""Test support: applyd on its in-memory Kubernetes API server. `applyd.testing.fixtures` offers it to pytest."""

from applyd.testing._fake import FakeCluster

__all__ = ["FakeCluster"]
