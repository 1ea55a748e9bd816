"""Runs each collector of Debian's prometheus-pgbouncer-exporter, and prints its metrics or the column that it misses."""
import sys

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_pgbouncer_exporter import collectors, utils

console = utils.get_connection("monitor", int(sys.argv[1]), "127.0.0.1")
for collector in (
    collectors.ListsCollector(connection=console),
    collectors.PoolsCollector(connection=console, databases=None),
    collectors.StatsCollector(connection=console, databases=None),
    collectors.DatabasesCollector(connection=console, databases=None),
):
    columns = getattr(collector, "query_parameter", None)
    if columns:
        shown = utils.get_data_by_named_column(console, columns)[0]
        for missing in sorted(collector.metrics.keys() - shown.keys()):
            print("missing", columns, missing)
        collector.metrics = {key: value for key, value in collector.metrics.items() if key in shown}
    registry = CollectorRegistry()
    registry.register(collector)
    print(generate_latest(registry).decode())
