"""Tell nbval what to compare when it reruns the chapters."""


def pytest_collectstart(collector):
    # The HTML holds pictures. Its text is compared as text/plain, and its data by figure_checks.
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += ("text/html",)
