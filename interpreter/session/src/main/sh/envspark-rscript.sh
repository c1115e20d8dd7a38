#!/bin/bash -p
# What Spark starts as Rscript for a notebook. It lies beside the link to the environment.

here=$(cd "${0%/*}" && pwd)
options=()
while [[ ${1-} == --* ]]; do
  options+=("$1")
  shift
done
ENVSPARK_OUTPUT=$here/envspark-output exec "$here/environment/bin/Rscript" "${options[@]}" "$here/envspark-task.R" "$@"
