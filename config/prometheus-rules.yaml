# Alerts for the metrics of the daemon, of `status --listen` or of `status --prometheus`.
#
# Every worker reports the same facts from Redis, so the rules drop `instance` and alert once for
# each filter. If your scrape config adds other labels for each replica, such as `pod`, list them
# beside it.
groups:
  - name: bloomswap
    rules:
      - alert: BloomswapFilterMissing
        expr: max without (instance) (bloomswap_filter_missing) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Filter {{ $labels.filter }} is missing or incomplete in Redis"

      - alert: BloomswapFilterStale
        expr: max without (instance) (bloomswap_filter_overdue) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Filter {{ $labels.filter }} has missed its scheduled rebuild"

      # Long enough for several retries.
      - alert: BloomswapRebuildFailing
        expr: max without (instance) (bloomswap_filter_failed) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Rebuilds of filter {{ $labels.filter }} fail; `bloomswap status` says why"

      - alert: BloomswapFilterUnchecked
        expr: max without (instance) (bloomswap_filter_unchecked) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Filter {{ $labels.filter }} has not been rechecked, so rows may be absent"

      # Each such row was absent until a recheck. Drop this rule if your application never adds.
      - alert: BloomswapRowsNotAdded
        expr: max without (instance) (increase(bloomswap_filter_restored_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Some code writes rows without adding them to filter {{ $labels.filter }}"

      - alert: BloomswapFollowerStalled
        expr: max without (instance) (bloomswap_filter_stalled) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Deletes no longer reach filter {{ $labels.filter }}"

      - alert: BloomswapFilterOverFull
        expr: max without (instance) (bloomswap_filter_overfull) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Filter {{ $labels.filter }} holds more than it is sized for"

      # The alerts above are blind while Redis cannot be read, or a textfile is no longer written.
      - alert: BloomswapStatusUnknown
        expr: >-
          max without (instance) (
            bloomswap_filter_readable * (time() - bloomswap_filter_read_timestamp_seconds < bool 600)
            or
            bloomswap_filter_readable
          ) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The status of filter {{ $labels.filter }} cannot be read"

      - alert: BloomswapMetricsAbsent
        expr: absent(bloomswap_filter_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No bloomswap worker reports metrics"
