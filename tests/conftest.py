"""Files run side by side, each in one process, so the longest must not be left for last."""


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("long") is None)
