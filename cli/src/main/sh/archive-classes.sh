#!/bin/sh
# archive-classes.sh LAUNCHER FILE: starts and stops a proxy that nobody uses, and keeps the classes that it loaded.
# With them Headroom starts in about half the time. A JVM passes over a file made by another, or for jars elsewhere.
set -eu
launcher=$1 file=$2
trap 'rm -f "$file.$$" "$file.log.$$"' EXIT
rm -f "$file"
: >"$file.log.$$"

env -i "PATH=$PATH" ${JAVA_HOME:+"JAVA_HOME=$JAVA_HOME"} "HEADROOM_JAVA_OPTS=-XX:ArchiveClassesAtExit=$file.$$" \
    DATABASE_URL=postgres://unused:unused@127.0.0.1/unused "$launcher" serve --set proxy.listen=127.0.0.1:0 \
    </dev/null >"$file.log.$$" 2>&1 &
proxy=$!
while kill -0 "$proxy" 2>/dev/null && ! grep -q 'listening on' "$file.log.$$"; do sleep 0.1; done
kill "$proxy"
wait "$proxy"
mv "$file.$$" "$file"
