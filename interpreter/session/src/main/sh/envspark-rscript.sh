#!/bin/bash -p
# What Spark starts as Rscript for a notebook. It lies beside the link to the environment.

rscript=${0%/*}/environment/bin/Rscript

if [[ $* != *sparkworker_* ]]; then
  exec "$rscript" "$@"
fi
# A worker of sparklyr's tells its error only on stdout. Keep the end of that for the notebook.
set -o pipefail
{ "$rscript" "$@" 2>&1 | tee /dev/fd/3 | tail -c 8000 >"$0.$$"; } 3> >(cat >&2)
status=$?
if [ "$status" = 0 ]; then
  rm -f "$0.$$"
else
  mv -f "$0.$$" "$0.error"
fi
exit "$status"
