#!/usr/bin/env bash
# Finds or installs the programs that the tests start, then runs `mvn verify` with any arguments given.
set -euo pipefail
cd "$(dirname "$0")"

has() { PATH="$PATH:/usr/sbin" command -v "$1" >/dev/null; }

missing=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || has initdb || missing+=(postgresql)
has pgbouncer || missing+=(pgbouncer)
has mariadbd || missing+=(mariadb-server)
has redis-server || missing+=(redis-server)
has openssl || missing+=(openssl)
has faketime || missing+=(faketime)
has promtool || missing+=(prometheus)
has shellcheck || missing+=(shellcheck)
has shfmt || missing+=(shfmt)
has npx || missing+=(npm)
has chromium || missing+=(chromium)
has chromedriver || missing+=(chromium-driver)

if ((${#missing[@]})); then
  sudo=()
  ((EUID == 0)) || sudo=(sudo)
  if ! grep -qsx 'ID=debian' /etc/os-release || { ((EUID != 0)) && ! has sudo; }; then
    echo "The tests need these programs on the PATH (Debian's package names): ${missing[*]}" >&2
    echo "Install them, and run $0 again. None of them has to be running." >&2
    exit 1
  fi
  echo "Installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

# The build is for Java 17. A newer JDK, if there is one, also runs the tests on virtual threads.
options=()
for jdk in /usr/lib/jvm/*; do
  if grep -qsE '^JAVA_VERSION="(2[1-9]|[3-9][0-9])' "$jdk/release"; then
    options=("-Djdk21.home=$jdk")
  fi
done

exec mvn -B verify ${options[@]+"${options[@]}"} "$@"
