#!/bin/sh
# Builds Cistern and runs the example application in embedded GlassFish, on loopback, until Ctrl-C.
# It caches in Redis if redis-server is on the PATH or REDIS_URL is set.
#
#   ./demo.sh [PORT]    The guestbook gets PORT, by default 8080, and the console the next one.
set -eu
cd "$(dirname "$0")"
command -v mvn >/dev/null || {
  echo "The demo needs Maven and a JDK 17 or later." >&2
  exit 1
}

echo "Building (the first run also downloads GlassFish)..."
mvn -B -q -Dquick -DskipTests -Pdemo -pl ear/demo -am package
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -jar ear/demo/target/demo.jar ear/demo/target/lib "$@"
