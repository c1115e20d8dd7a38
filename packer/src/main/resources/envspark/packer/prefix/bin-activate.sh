# shellcheck shell=bash disable=SC1091
# Source this file in bash or zsh to activate the environment; source bin/deactivate to leave it.

if [ -z "${BASH_VERSION-}${ZSH_VERSION-}" ]; then
  echo "bin/activate needs bash. Start bash first, or run the environment's programs as they are: each activates it." >&2
  return 1
fi
_envspark_prefix=$(command -p readlink -f -- "${BASH_SOURCE:-$0}")
_envspark_prefix=${_envspark_prefix%/bin/activate}
. "$_envspark_prefix/etc/envspark/activate.sh"
hash -r
