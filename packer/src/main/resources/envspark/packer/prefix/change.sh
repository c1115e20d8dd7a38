# shellcheck shell=bash
# add.sh ARCHIVE, run in an executor's container.
# Makes ./environment the old environment plus the archive's files. YARN's copy is read-only and
# shared with other applications, so the first time it is mirrored with hard links.
set -eu

merged=$PWD/envspark-environment
if [ ! -d "$merged" ]; then
  base=$(readlink -f environment)
  # Hard links stay on one disk. YARN gives the application a folder on each, and removes them all.
  home=$PWD
  IFS=, read -ra folders <<<"$PWD,${LOCAL_DIRS-}"
  for folder in "${folders[@]}"; do
    if [ -w "$folder" ] && [ "$(stat -Lc %d "$folder")" = "$(stat -c %d "$base")" ]; then
      home=$folder
      break
    fi
  done
  ln -s "$(mktemp -d "$home/envspark-mirror.XXXXXX")/environment" "$merged"
  merged=$(readlink "$merged")
  if ! cp -al "$base" "$merged" 2>/dev/null; then
    # The system may forbid links to another user's files.
    [ ! -d "$merged" ] || { find "$merged" -type d -exec chmod u+w {} + && rm -rf "$merged"; }
    cp -a "$base" "$merged"
  fi
  find "$merged" -type d -exec chmod u+w {} +
fi
merged=$(readlink -f "$merged")
# tar unlinks a file before it writes it, so the shared copy never changes.
tar -xzf "$1" -C "$merged"
if [ -d "$merged/lib/R/library" ]; then
  mkdir -p envspark-r-library
  ln -sf "$merged"/lib/R/library/* envspark-r-library/
fi
ln -sfn "$merged" environment.new
mv -T environment.new environment
