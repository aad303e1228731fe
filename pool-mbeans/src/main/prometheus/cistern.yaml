# Rules for the Prometheus JMX exporter. docs/management.md lists the metrics.
#
# JMX quotes a name only if it must, so each name is one of two groups: $1$2 is the pool's.
# Each key adds seven series. To leave them out, remove the SubPool line below.
# Further attributes are exported by the form of their names: XCount, NumX, NumXByReason and XByReason.
# Prometheus reserves the suffix _created, so CreatedCount is exported as "opened".
includeObjectNames:
  - "io.cistern:type=Pool,*"
  - "io.cistern:type=SubPool,*"
lowercaseOutputName: true
rules:
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><Status>(?:num_(active|idle|waiters|keys)|(peak_active)):'
    attrNameSnakeCase: true
    name: cistern_pool_$4$5
    type: GAUGE
    help: The pool's $4$5 count.
    labels: {pool: $1$2, pool_instance: $3}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><Status>max_total:'
    attrNameSnakeCase: true
    name: cistern_pool_max_connections
    type: GAUGE
    help: The cap over all keys; negative for none.
    labels: {pool: $1$2, pool_instance: $3}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><Status>(borrowed|timeout|leak)_count:'
    attrNameSnakeCase: true
    name: cistern_pool_$4_total
    type: COUNTER
    help: The pool's $4 count since its start or reset.
    labels: {pool: $1$2, pool_instance: $3}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><Status>created_count:'
    attrNameSnakeCase: true
    name: cistern_pool_opened_total
    type: COUNTER
    help: Connections opened.
    labels: {pool: $1$2, pool_instance: $3}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><>(?:(?!(?:borrowed|created|destroyed|timeout|leak)_count)(\w+)_count|(statement_cache_(?:hits|misses))):'
    attrNameSnakeCase: true
    name: cistern_pool_$4$5_total
    type: COUNTER
    help: The pool's $4$5 count since its start or reset.
    labels: {pool: $1$2, pool_instance: $3}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?, key=(\w+)><>num_(\w+)_by_reason:'
    attrNameSnakeCase: true
    name: cistern_pool_$5
    type: GAUGE
    help: The pool's $5 count, by reason.
    labels: {pool: $1$2, pool_instance: $3, reason: $4}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?, key=(\w+)><>(\w+)_by_reason:'
    attrNameSnakeCase: true
    name: cistern_pool_$5_total
    type: COUNTER
    help: The pool's $5 count, by reason.
    labels: {pool: $1$2, pool_instance: $3, reason: $4}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><>num_(?!(?:active|idle|waiters|keys|total):)(\w+):'
    attrNameSnakeCase: true
    name: cistern_pool_$4
    type: GAUGE
    help: The pool's $4 count.
    labels: {pool: $1$2, pool_instance: $3}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?, key=([^>]+)><Hosts>(?:num_(active|idle)|(current)):'
    attrNameSnakeCase: true
    name: cistern_pool_host_$5$6
    type: GAUGE
    help: The host's $5$6 count.
    labels: {pool: $1$2, pool_instance: $3, host: $4}
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?, key=([^>]+)><Hosts>lag_millis: \d'
    attrNameSnakeCase: true
    name: cistern_pool_host_lag_seconds
    type: GAUGE
    help: How far the replica is behind the primary.
    labels: {pool: $1$2, pool_instance: $3, host: $4}
    valueFactor: 0.001
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?, key=([^>]+)><>host_roles: (\w+)'
    attrNameSnakeCase: true
    name: cistern_pool_host_role
    type: GAUGE
    help: 1 for the role that the host has.
    labels: {pool: $1$2, pool_instance: $3, host: $4, role: $5}
    value: 1
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><Status>health: (\w+)'
    attrNameSnakeCase: true
    name: cistern_pool_health
    type: GAUGE
    help: 1 for the state that the pool is in.
    labels: {pool: $1$2, pool_instance: $3, state: $4}
    value: 1
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><>longest_held_millis:'
    attrNameSnakeCase: true
    name: cistern_pool_longest_held_seconds
    type: GAUGE
    help: The longest that a borrowed connection has been held.
    labels: {pool: $1$2, pool_instance: $3}
    valueFactor: 0.001
  - pattern: '^io\.cistern<type=Pool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><(Wait|Hold|Connect)Time>p(?:([59])0|(99+))_millis:'
    attrNameSnakeCase: true
    name: cistern_pool_$4_seconds
    type: GAUGE
    help: $4 time since the pool's start or reset.
    labels: {pool: $1$2, pool_instance: $3, quantile: 0.$5$6}
    valueFactor: 0.001
  - pattern: '^io\.cistern<type=SubPool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*)), key=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><>num_(active|idle|waiters):'
    attrNameSnakeCase: true
    name: cistern_key_$6
    type: GAUGE
    help: The key's $6 count.
    labels: {pool: $1$2, key: $3$4, pool_instance: $5}
  - pattern: '^io\.cistern<type=SubPool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*)), key=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><>(borrowed|timeout)_count:'
    attrNameSnakeCase: true
    name: cistern_key_$6_total
    type: COUNTER
    help: The key's $6 count since its start or reset.
    labels: {pool: $1$2, key: $3$4, pool_instance: $5}
  - pattern: '^io\.cistern<type=SubPool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*)), key=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><>created_count:'
    attrNameSnakeCase: true
    name: cistern_key_opened_total
    type: COUNTER
    help: Connections opened.
    labels: {pool: $1$2, key: $3$4, pool_instance: $5}
  - pattern: '^io\.cistern<type=SubPool, name=(?:"((?:[^"\\]|\\.)*)"|([^",]*)), key=(?:"((?:[^"\\]|\\.)*)"|([^",]*))(?:, instance=(\d+))?><>health: (\w+)'
    attrNameSnakeCase: true
    name: cistern_key_health
    type: GAUGE
    help: 1 for the state that the key is in.
    labels: {pool: $1$2, key: $3$4, pool_instance: $5, state: $6}
    value: 1
