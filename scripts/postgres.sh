# shellcheck shell=bash
# Sourced by the other scripts: a throw-away PostgreSQL on loopback.

# Sets POSTGRES_URL. Call stop_postgres when done.
start_postgres() {
  POSTGRES_BIN=$(find /usr/lib/postgresql -name initdb -printf '%h\n' 2>/dev/null | sort -V | tail -n 1)
  POSTGRES_BIN=${POSTGRES_BIN:-$(dirname "$(command -v initdb)")}
  POSTGRES_DATA=$(mktemp -d)
  # PostgreSQL refuses to run as root.
  AS_OWNER=()
  if [ "$(id -u)" = 0 ]; then
    chown nobody "$POSTGRES_DATA"
    AS_OWNER=(runuser -u nobody --)
  fi
  local port
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
  postgres_program initdb --pgdata "$POSTGRES_DATA" --username pinion --auth trust --encoding UTF8 --no-sync
  postgres_program pg_ctl --pgdata "$POSTGRES_DATA" --log "$POSTGRES_DATA/log" --wait start \
    -o "-c listen_addresses=127.0.0.1 -c port=$port -c unix_socket_directories= -c max_connections=300"
  # shellcheck disable=SC2034
  POSTGRES_URL="postgres://pinion@127.0.0.1:$port/postgres"
}

stop_postgres() {
  postgres_program pg_ctl --pgdata "$POSTGRES_DATA" --mode immediate stop
  rm -rf "$POSTGRES_DATA"
}

postgres_program() {
  (cd / && "${AS_OWNER[@]}" "$POSTGRES_BIN/$1" "${@:2}" >/dev/null)
}
