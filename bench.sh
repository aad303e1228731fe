#!/usr/bin/env bash
# Runs the benchmarks beside the peers, and writes target/bench/table.md and chart.svg.
# The arguments are JMH's: ./bench.sh 'Borrow|Keyed' -f 1
set -euo pipefail
cd "$(dirname "$0")"

mvn -B -q -Dquick -Dtest=None -pl src-test/benchmarks,src-test/redis-benchmarks -am package

classpath=
for module in src-test/benchmarks src-test/redis-benchmarks; do
  classpath+="$module/target/classes:$(cat "$module/target/classpath.txt"):"
done
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -cp "${classpath%:}" io.cistern.bench.Main "$@"
