#!/usr/bin/env bash
# hide.sh FOLDER... -- COMMAND...
# Runs the command where the folders look empty, as they would on another machine.
set -eu

if [ "$1" != --inside ]; then
  as_user=()
  [ "$(id -u)" = 0 ] || as_user=(--map-current-user --keep-caps)
  exec unshare --mount "${as_user[@]}" bash "$0" --inside "$@"
fi
shift
while [ "$1" != -- ]; do
  if [ -d "$1" ]; then
    mount -t tmpfs none "$1"
  fi
  shift
done
shift
exec "$@"
