#!/bin/bash -p
# change.sh FROM NAME CHANGE...
# Run in a YARN container. Makes ./environment lead to a folder called NAME, which holds the
# environment FROM with the changes applied. FROM stays as it is, unless it is that folder.
set -euo pipefail
PATH=/usr/bin:/bin
from=$(readlink -f "$1") name=$2
shift 2

apply() {
  local folder=$1 change
  shift
  for change in "$@"; do
    tar -xzOf "$change" --occurrence etc/envspark/removed | (cd "$folder" && xargs -0r rm -rf --)
    # tar unlinks a file before it writes it, so what shares that file never changes.
    tar -xzf "$change" -C "$folder"
  done
}

mirror() {
  if ! cp -al "$from" "$1" 2>/dev/null; then
    # The system may forbid links to another user's files.
    [ ! -d "$1" ] || { find "$1" -type d -exec chmod u+w {} + && rm -rf "$1"; }
    cp -a "$from" "$1"
  fi
  find "$1" -type d ! -perm -u+w -exec chmod u+w {} +
}

if [ "${from##*/}" = "$name" ]; then
  apply "$from" "$@"
  exit
fi
# Hard links stay on one disk. YARN gives the application a folder on each, and removes them all.
IFS=, read -ra folders <<<"${LOCAL_DIRS:-$PWD}"
home=${folders[0]}
for folder in "${folders[@]}"; do
  if [ -w "$folder" ] && [ "$(stat -Lc %d "$folder")" = "$(stat -c %d "$from")" ]; then
    home=$folder
    break
  fi
done
# The application's other containers on this node may be asking for the same folder.
exec 9<"$home"
[[ $name != *-shared ]] || flock 9 2>/dev/null || true
if [ ! -d "$home/$name" ]; then
  draft=$(mktemp -d "$home/envspark-draft.XXXXXX")
  mirror "$draft/environment"
  apply "$draft/environment" "$@"
  mv -T "$draft/environment" "$home/$name" || [ -d "$home/$name" ]
  rm -rf "$draft"
fi
ln -sfn "$home/$name" environment.new
mv -T environment.new environment
