#!/bin/sh
# The unit's ExecReload. It reloads the configuration, unless the directory "upgrade" asks for a new process. That has
# to be started from here to belong to the service. The directory stays if only a restart will do.
request=${RUNTIME_DIRECTORY:-/run/headroom}/upgrade
[ -d "$request" ] || exec kill -HUP "$MAINPID"

"${0%/*}/../bin/headroom" serve --daemon --replace "$CONFIG"
status=$?
[ $status = 3 ] || rmdir "$request"
exit $status
