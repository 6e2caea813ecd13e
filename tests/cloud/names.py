"""The forms in which Compute Engine's resources name each other."""

import re

from .calls import invalid

REGIONS = {"us-central1": "abcf", "us-east4": "abc", "europe-west4": "abc"}
ZONES = [f"{region}-{letter}" for region, letters in REGIONS.items() for letter in letters]
URL_START = re.compile(r"https://(www|compute)\.googleapis\.com/compute/(v1|beta)/")


def link(path):
    return f"https://www.googleapis.com/compute/v1/{path}"


def region_of(zone):
    return zone.rpartition("-")[0]


def last(reference):
    return reference.rpartition("/")[2]


def path_of(reference, project, collection, where):
    """From a full or a partial URL. A bare name is neither."""
    path = URL_START.sub("", reference or "")
    if re.match("(global|regions|zones)/", path):
        path = f"projects/{project}/{path}"
    if not re.fullmatch(rf"projects/[^/]+/(global|(regions|zones)/[^/]+)/{collection}/(family/)?[^/]+", path):
        raise invalid(where, reference, "The URL is malformed.")
    return path
