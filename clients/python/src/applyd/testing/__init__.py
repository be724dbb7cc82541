"""Test support: applyd on its in-memory Kubernetes API server. `applyd.testing.fixtures` offers it to pytest."""

from applyd.testing._activity import Right, UsedRights, Write
from applyd.testing._fake import FakeCluster
from applyd.testing._outcomes import make_outcome, make_result

__all__ = ["FakeCluster", "Right", "UsedRights", "Write", "make_outcome", "make_result"]
