"""How long the server takes over a page: `python -m bench.pages [--scale 1|10]`."""

import argparse
import http.client
import statistics
import time
from contextlib import closing

from bench.common import corpus_home, print_table
from core.catalog.reader import Catalog
from core.home import Home
from tests.support.site import running_site

SEARCHES = ("deploy", "hana+cloud+instance", "android+push+notifications", "kyma", "create+a+subaccount")
REPEATS = 40


def measure(name, port, paths):
    """One request at a time, from sending it to the last byte, over loopback."""
    times = []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for path in paths:
            started = time.perf_counter()
            connection.request("GET", path)
            response = connection.getresponse()
            response.read()
            times.append((time.perf_counter() - started) * 1000)
            assert response.status == 200, (path, response.status)
    figures = (statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times))
    return [name, len(times), *(f"{figure:.1f}" for figure in figures)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, choices=(1, 10), default=1)
    home = corpus_home(parser.parse_args().scale)
    slugs = list(Catalog.current(Home(home)).tutorials)
    # As many at either scale, spread over the catalog.
    tutorials = [f"/tutorials/{slug}/" for slug in slugs[:: max(1, len(slugs) // 459)]]
    with running_site(home) as site:
        rows = [
            measure("Tutorial, first view", site.port, tutorials),
            measure("Tutorial, later views", site.port, tutorials),
            measure("Catalog", site.port, [f"/?page={page}" for page in range(1, 11)] * (REPEATS // 10)),
            measure("Catalog search", site.port, [f"/?q={words}" for words in SEARCHES] * (REPEATS // 5)),
        ]
    print_table(["Page", "Requests", "Median (ms)", "95th percentile (ms)", "Slowest (ms)"], rows)


if __name__ == "__main__":
    main()
