# shellcheck shell=bash
# add.sh ARCHIVE, run in an executor's container.
# Makes ./environment the old environment plus the archive's files. YARN's copy is read-only and
# shared with other applications, so the first time it is mirrored with hard links.
set -eu

merged=envspark-environment
if [ ! -d "$merged" ]; then
  base=$(readlink -f environment)
  if ! cp -al "$base" "$merged" 2>/dev/null; then
    # YARN's cache is on another disk.
    [ ! -d "$merged" ] || { find "$merged" -type d -exec chmod u+w {} + && rm -rf "$merged"; }
    cp -a "$base" "$merged"
  fi
  find "$merged" -type d -exec chmod u+w {} +
fi
# tar unlinks a file before it writes it, so the shared copy never changes.
tar -xzf "$1" -C "$merged"
if [ -d "$merged/lib/R/library" ]; then
  mkdir -p envspark-r-library
  ln -sf "$PWD/$merged"/lib/R/library/* envspark-r-library/
fi
ln -sfn "$PWD/$merged" environment.new
mv -T environment.new environment
