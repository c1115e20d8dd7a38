# shellcheck shell=bash
# The second half of a linked interpreter. 'envspark exec' runs it in the activated environment,
# with a program's name and arguments, or with one of the verbs at the end of this file.

shopt -s extglob
# The underscores keep these from replacing variables that the user has exported.
_own=${BASH_SOURCE[0]%/*}
_folder=${_own%/*}
_prefix=${CONDA_PREFIX:?}
_r_home=$_own/R

# The PATH is no way to find the program: in an editor's terminal it leads back to this folder.
require() {
  [ -x "$_prefix/bin/$1" ] && return
  echo "envspark: the environment of $_folder has no $1. Add $2 to its dependencies." >&2
  exit 127
}

replace() {
  cat >"$1.$$" && mv -f -- "$1.$$" "$1"
}

# With a pyvenv.cfg, VS Code takes this folder for the environment. Without one it would find the
# cache's conda-meta, and run that Python directly. Python itself never reads the file.
describe_python() {
  local file=$_folder/pyvenv.cfg mark described version
  [ -f "$file" ] || return 0
  { read -r mark; read -r described; } <"$file"
  if [[ $mark == '# Written by envspark link'* && $described != "# $_prefix" ]]; then
    version=$("$_prefix/bin/python" -I -S -c 'import sys; print("%d.%d.%d" % sys.version_info[:3])')
    printf '%s\n' "$mark" "# $_prefix" "version = $version" | replace "$file"
    # VS Code remembers what an interpreter told it until that file's time changes.
    touch -c -- "$_folder/bin/python" "$_folder/bin/python3"
  fi
} </dev/null 2>/dev/null

renviron_word() {
  local word=${1//\\/\\\\}
  word=${word//\'/\\\'}
  printf '%s' "${word//\"/\\\"}"
}

# RStudio loads libR.so from the home that R reported, and so runs none of our scripts. This home
# is links to the environment's, but for a Renviron that names session.R as the site profile. It
# also switches to the real home, so that a running session is unaffected when the links move.
make_r_home() {
  local real=$_prefix/lib/R entry
  [ "$_r_home/lib" -ef "$real/lib" ] && return
  mkdir -p "$_r_home/etc" || exit
  {
    cat "$real/etc/Renviron"
    printf '%s\n' '' \
      "R_PROFILE=$(renviron_word "$_own/session.R")" "R_HOME=$(renviron_word "$real")"
  } | replace "$_r_home/etc/Renviron" || exit
  # lib comes last, since it stands for the whole above.
  for entry in etc/{ldpaths,Makeconf,repositories} bin doc include library modules share lib; do
    ln -s -- "$real/$entry" "$_r_home/$entry.$$" && mv -fT -- "$_r_home/$entry"{".$$",} || exit
  done
}

_what=$1
shift
case $_what in
  python | python3)
    require python python
    describe_python
    # At a breakpoint the debugger holds all threads, and a Spark action that is evaluated there
    # waits for one of them. With this setting, it lets them run until the evaluation is done.
    export PYDEVD_UNBLOCK_THREADS_TIMEOUT=${PYDEVD_UNBLOCK_THREADS_TIMEOUT-0.5}
    export ENVSPARK_EXECUTABLE=$_folder/bin/$_what
    exec "$_prefix/bin/python" "$@"
    ;;
  R | Rscript)
    require "$_what" r-base
    # R would print a warning about any other home, on the stdout that editors parse.
    unset R_HOME
    case "$_what ${1-} ${2-}" in
      'R RHOME ')
        make_r_home
        printf '%s\n' "$_r_home"
        exit
        ;;
      'R --vanilla '@(-s|--slave|--no-echo) | 'R '@(-s|--slave|--no-echo)' --vanilla')
        # This is how RStudio asks for the home. It gets all that --vanilla means, but for probe.R.
        make_r_home
        export R_PROFILE_USER=$_own/probe.R
        set -- --slave --no-save --no-restore --no-site-file --no-environ "${@:3}"
        ;;
    esac
    exec "$_prefix/bin/$_what" "$@"
    ;;
  prepare)
    if [ -x "$_prefix/bin/python" ]; then describe_python; fi
    if [ -x "$_prefix/bin/R" ]; then make_r_home; fi
    ;;
  hold)
    # For session.R: prints the variables, and keeps the environment in use while that process runs.
    require R r-base
    make_r_home
    env -0
    exec tail --pid="$1" -f /dev/null >/dev/null 2>&1
    ;;
esac
