"""Small cluster files, as dicts in the short form."""

from datetime import datetime, timedelta, timezone


def node_set(id="cpu", static=1, dynamic=0, **keys):
    return {"id": id, "machineType": "n2-standard-2", "staticNodeCount": static, "maxDynamicNodeCount": dynamic, **keys}


def cluster_spec(*node_sets, name="lab", **keys):
    return {"name": name, "nodeSets": list(node_sets or [node_set()]), **keys}


def maintenance_window(**from_now):
    """A maintenancePolicy whose one window opens so long from now."""
    start = datetime.now(timezone.utc) + timedelta(**from_now)
    time = {"hours": start.hour, "minutes": start.minute, "seconds": start.second}
    return {"windows": [{"day": start.strftime("%A").upper(), "startTime": time, "duration": "4h"}]}
