# Unit tests of the alert rules, for `promtool test rules`.
rule_files: [../../config/prometheus-rules.yaml]
tests:
  - name: a filter that two daemons see as stale alerts once
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_overdue{filter="late", instance="a"}', values: 1x20}
      - {series: 'bloomswap_filter_overdue{filter="late", instance="b"}', values: 1x20}
      - {series: 'bloomswap_filter_overdue{filter="fine", instance="a"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: BloomswapFilterStale}
      - eval_time: 11m
        alertname: BloomswapFilterStale
        exp_alerts:
          - exp_labels: {filter: late, severity: critical}
            exp_annotations: {summary: Filter late has missed its scheduled rebuild}

  - name: a first build is given time
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_missing{filter="new"}', values: 1x5 0x20}
      - {series: 'bloomswap_filter_missing{filter="gone"}', values: 1x25}
    alert_rule_test:
      - eval_time: 11m
        alertname: BloomswapFilterMissing
        exp_alerts:
          - exp_labels: {filter: gone, severity: critical}
            exp_annotations: {summary: Filter gone is missing or incomplete in Redis}

  - name: a failure that a retry mends is no alert
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_failed{filter="blip"}', values: 1x10 0 1x10}
      - {series: 'bloomswap_filter_failed{filter="broken"}', values: 1x22}
    alert_rule_test:
      - eval_time: 20m
        alertname: BloomswapRebuildFailing
        exp_alerts:
          - exp_labels: {filter: broken, severity: warning}
            exp_annotations: {summary: Rebuilds of filter broken fail; `bloomswap status` says why}

  - name: a filter that stays unchecked is an alert
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_unchecked{filter="forgotten"}', values: 1x20}
      - {series: 'bloomswap_filter_unchecked{filter="flushed"}', values: 1x2 0x18}
    alert_rule_test:
      - eval_time: 11m
        alertname: BloomswapFilterUnchecked
        exp_alerts:
          - exp_labels: {filter: forgotten, severity: critical}
            exp_annotations:
              summary: Filter forgotten has not been rechecked, so rows may be absent

  - name: restored rows are an alert for an hour
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_restored_total{filter="imported"}', values: 7x10 9x80}
      - {series: 'bloomswap_filter_restored_total{filter="fine"}', values: 7x90}
    alert_rule_test:
      - eval_time: 12m
        alertname: BloomswapRowsNotAdded
        exp_alerts:
          - exp_labels: {filter: imported, severity: warning}
            exp_annotations: {summary: Some code writes rows without adding them to filter imported}
      - {eval_time: 75m, alertname: BloomswapRowsNotAdded}

  - name: an overfull filter that a rebuild mends is no alert
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_overfull{filter="full"}', values: 1x40}
      - {series: 'bloomswap_filter_overfull{filter="resized"}', values: 1x20 0x20}
    alert_rule_test:
      - eval_time: 31m
        alertname: BloomswapFilterOverFull
        exp_alerts:
          - exp_labels: {filter: full, severity: warning}
            exp_annotations: {summary: Filter full holds more than it is sized for}

  - name: a follower is given time to get past a busy spell
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_stalled{filter="stuck"}', values: 1x20}
      - {series: 'bloomswap_filter_stalled{filter="busy"}', values: 1x5 0 1x14}
    alert_rule_test:
      - eval_time: 11m
        alertname: BloomswapFollowerStalled
        exp_alerts:
          - exp_labels: {filter: stuck, severity: warning}
            exp_annotations: {summary: Deletes no longer reach filter stuck}

  - name: a status is unknown when no worker has read it lately
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_readable{filter="down"}', values: 0x30}
      - {series: 'bloomswap_filter_readable{filter="frozen"}', values: 1x30}
      - {series: 'bloomswap_filter_read_timestamp_seconds{filter="frozen"}', values: 0x30}
      - {series: 'bloomswap_filter_readable{filter="fine", instance="a"}', values: 0x30}
      - {series: 'bloomswap_filter_readable{filter="fine", instance="b"}', values: 1x30}
      - series: 'bloomswap_filter_read_timestamp_seconds{filter="fine", instance="b"}'
        values: 0+60x30
    alert_rule_test:
      - eval_time: 25m
        alertname: BloomswapStatusUnknown
        exp_alerts:
          - exp_labels: {filter: down, severity: critical}
            exp_annotations: {summary: The status of filter down cannot be read}
          - exp_labels: {filter: frozen, severity: critical}
            exp_annotations: {summary: The status of filter frozen cannot be read}

  - name: the last daemon dies
    interval: 1m
    input_series:
      - {series: 'bloomswap_filter_info{filter="users"}', values: 1x15 stale}
    alert_rule_test:
      - {eval_time: 15m, alertname: BloomswapMetricsAbsent}
      - eval_time: 27m
        alertname: BloomswapMetricsAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No bloomswap worker reports metrics}
