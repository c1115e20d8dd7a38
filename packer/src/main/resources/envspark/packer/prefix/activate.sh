# shellcheck shell=bash disable=SC1091,SC2154
# Activates the unpacked archive at $_envspark_prefix.

. "$_envspark_prefix/etc/envspark/functions.sh"

# Packed files name their environment as /proc/self/fd/@DESCRIPTOR@. Only bash can pick that number.
if [ -n "${BASH_VERSION-}" ]; then
  eval 'exec @DESCRIPTOR@<"$_envspark_prefix"'
fi

case ${BASH_ENV-} in
  */etc/envspark/container.sh) unset BASH_ENV ;;
esac

if ! [ "${ENVSPARK_ACTIVE-}" -ef "$_envspark_prefix" ]; then
  _envspark_start
  unset PYTHONHOME
  # YARN gives containers the home /home/, where libraries cannot write their caches.
  if [ -n "${CONTAINER_ID-}" ] && [ ! -w "${HOME-}" ]; then
    _envspark_set HOME "$PWD"
  fi
  # For the machine's own programs, and libraries that pip has installed.
  _envspark_default SSL_CERT_FILE ssl/cacert.pem
  _envspark_default TERMINFO_DIRS share/terminfo :
  _envspark_default TZDIR share/zoneinfo
  _envspark_default FONTCONFIG_PATH etc/fonts
  . "$_envspark_prefix/etc/envspark/steps.sh"
fi
