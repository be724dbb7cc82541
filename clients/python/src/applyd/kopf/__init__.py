"""A kopf operator as one function, from a custom resource to its manifests. It needs the extra `kopf`."""

from applyd.kopf._function import Desired
from applyd.kopf._live import LiveObjects
from applyd.kopf._reconciler import Reconciler, reconciler
from applyd.kopf._settings import CLIENT_MANAGERS, ReconcilerOptions

__all__ = ["CLIENT_MANAGERS", "Desired", "LiveObjects", "Reconciler", "ReconcilerOptions", "reconciler"]
