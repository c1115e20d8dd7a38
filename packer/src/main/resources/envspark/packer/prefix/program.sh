#!/bin/bash -p
# Activates the environment, and runs the program that lies beside this file, hidden.
_envspark_prefix=${ENVSPARK_ACTIVE-}
if ! [ "$_envspark_prefix/"@NAME@ -ef "$0" ]; then
  _envspark_prefix=$(command -p readlink -f -- "$0")
  _envspark_prefix=${_envspark_prefix%/@NAME@}
  # shellcheck disable=SC1091
  . "$_envspark_prefix/etc/envspark/activate.sh" >&2 </dev/null
fi
eval 'exec @DESCRIPTOR@<"$_envspark_prefix"'
exec -a "$0" "$_envspark_prefix/"@HIDDEN@ "$@"
