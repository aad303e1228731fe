# Prometheus alert rules for the metrics of cistern.yaml. Name this file under rule_files.
groups:
  - name: cistern
    rules:
      - alert: CisternPoolDown
        expr: cistern_pool_health{state="DOWN"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Pool {{ $labels.pool }} cannot connect, or cannot start. Its LastFailure says why.
      - alert: CisternPoolDegraded
        expr: cistern_pool_health{state="DEGRADED"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some connects of pool {{ $labels.pool }} fail. Its listKeys says which.
      - alert: CisternPoolSuspended
        expr: cistern_pool_health{state="SUSPENDED"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Pool {{ $labels.pool }} is still suspended, and lends nothing.
      - alert: CisternBorrowsTimeOut
        expr: rate(cistern_pool_timeout_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Requests get no connection from pool {{ $labels.pool }}. Its explain says who holds them.
      - alert: CisternBorrowersWait
        expr: cistern_pool_waiters > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Threads keep waiting for pool {{ $labels.pool }}.
      - alert: CisternConnectionLeak
        expr: increase(cistern_pool_leak_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A connection of pool {{ $labels.pool }} was held beyond leakThresholdMillis.
