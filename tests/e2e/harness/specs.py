"""Small cluster files, as dicts in the short form."""


def node_set(id="cpu", static=1, dynamic=0, **keys):
    return {"id": id, "machineType": "n2-standard-2", "staticNodeCount": static, "maxDynamicNodeCount": dynamic, **keys}


def cluster_spec(*node_sets, name="lab", **keys):
    return {"name": name, "nodeSets": list(node_sets or [node_set()]), **keys}
