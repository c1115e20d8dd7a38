# shellcheck shell=bash disable=SC1090,SC1091,SC2154
# envspark exec FLAGS -- COMMAND: becomes the command, in the environment that the flags name.
#
# Editors call this many times a minute, so a JVM runs only to write a record (see ExecRecord), and
# later calls check that record and apply it. The command inherits this shell's exported variables
# and options. So every variable here is local or begins with _envspark, and no option is set.

# Sets _envspark_found to the first executable file of this name on the PATH, or else to nothing.
_envspark_find() {
  local rest=$PATH: folder
  while [ -n "$rest" ]; do
    folder=${rest%%:*} rest=${rest#*:}
    _envspark_found=${folder:-.}/$1
    [[ ! -f $_envspark_found || ! -x $_envspark_found ]] || return 0
  done
  _envspark_found=
}

# Sets _envspark_key to a digest of the flags, and of all that chooses Spark, Hadoop, Java or a
# named environment. A record's own checks cover the variables that activation changes.
_envspark_make_key() {
  local name parts=("$_envspark_home" "$@")
  for name in "${!SPARK_@}" "${!PYSPARK_@}" "${!HADOOP_@}" "${!YARN_@}" "${!CONDA_OVERRIDE_@}" \
    HOME JAVA_HOME ARROW_LIBHDFS_DIR ENVSPARK_FIND_SPARK ENVSPARK_TOOL_CHANNEL ENVSPARK_CONDA \
    CONDA_ENVS_PATH CONDA_ENVS_DIRS MAMBA_ROOT_PREFIX; do
    parts+=("$name${!name+=${!name}}")
  done
  for name in spark-submit spark3-submit java; do
    _envspark_find $name
    parts+=("$_envspark_found")
  done
  _envspark_key=$(printf '%s\0' "${parts[@]}" | command -p sha256sum) || exit
  _envspark_key=${_envspark_key:0:20}
}

# Sets _envspark_marker to the file that keeps pruning away from this process: see RunningCommands.
_envspark_name_marker() {
  local status host fields IFS=' '
  read -r status </proc/$$/stat
  read -r host </proc/sys/kernel/hostname
  # shellcheck disable=SC2206
  fields=(${status##*) })
  _envspark_marker=$_envspark_cache/running/$$-${fields[19]}@$host
}

# Sets _envspark_record to the newest valid record, or fails.
_envspark_find_record() {
  local checks=("$_envspark_cache/programs/$_envspark_key"-*/check.sh) at uses
  # These files are run, so they must be the user's own.
  [[ -O $_envspark_cache && -O $_envspark_cache/programs ]] || return
  for ((at = ${#checks[@]} - 1; at >= 0; at--)); do
    _envspark_record=${checks[at]%/*}
    # The marker comes first, so that nothing is pruned between the check and the command.
    if [[ -O ${checks[at]} ]] && mapfile -t uses <"$_envspark_record/uses" &&
      printf '%s\n' "${uses[@]}" >|"$_envspark_marker" && . "${checks[at]}"; then
      _envspark_tidy "${uses[@]}"
      return 0
    fi
  done
  printf '' >|"$_envspark_marker"
  return 1
}

# Every ten minutes, notes that these entries were used, and removes the markers of ended commands.
_envspark_tidy() {
  local now last=0 marker pid ended=()
  printf -v now '%(%s)T' -1
  read -r last <"$_envspark_record/used" || true
  ((now - last >= 600 || now < last)) || return 0
  echo "$now" >|"$_envspark_record/used"
  for marker in "$_envspark_cache"/running/*@"${_envspark_marker##*@}"; do
    pid=${marker##*/}
    [ -e "/proc/${pid%%-*}" ] || ended+=("$marker")
  done
  (cd "$_envspark_cache" && command -p touch -c -- "$@") >/dev/null || true
  [ ${#ended[@]} = 0 ] || command -p rm -f -- "${ended[@]}" || true
}

# Has the JVM write a record and this process's marker, whose first line names that record.
_envspark_write_record() {
  local record=
  { [ $# = 0 ] || printf '%s\0' "$@"; } |
    ENVSPARK_CACHE_DIR=$_envspark_cache _envspark_java exec --record-for "$_envspark_key" $$ >&2 || exit
  if ! { read -r record <"$_envspark_marker"; } 2>/dev/null; then
    echo "envspark: the command was not run, since $_envspark_marker is missing. Try again." >&2
    exit 1
  fi
  _envspark_record=$_envspark_cache/$record
}

# Ends with the status that a shell gives, unless this names a program.
_envspark_require() {
  _envspark_found=$1
  [[ $1 == */* ]] || _envspark_find "$1"
  if [ ! -e "$_envspark_found" ]; then
    case $1 in
      */*) echo "envspark: $1 does not exist. Check the path." ;;
      *) echo "envspark: '$1' is not in the environment or on the PATH. Add its package, or give its path." ;;
    esac >&2
    exit 127
  elif [[ -d $_envspark_found || ! -x $_envspark_found ]]; then
    echo "envspark: $1 is not executable. Put its interpreter before it, or use chmod +x." >&2
    exit 126
  fi
}

_envspark_flags=()
for _envspark_word; do
  [ "$_envspark_word" != -- ] || break
  case $_envspark_word in
    -h | --help) _envspark_java exec --help ;;
    # After other words this is more likely the command's own option, with the -- forgotten.
    -V | --version) if [ $# = 1 ]; then _envspark_java exec -V; else _envspark_java exec; fi ;;
  esac
  _envspark_flags+=("$_envspark_word")
done
# Without a command, the JVM says what is missing.
[ $# -gt $((${#_envspark_flags[@]} + 1)) ] || _envspark_java exec "$@"
shift $((${#_envspark_flags[@]} + 1))

# A call from a command that itself runs under exec starts from the variables that that one had.
[[ ! -O ${ENVSPARK_PROGRAM:-/none}/leave.sh ]] || . "$ENVSPARK_PROGRAM/leave.sh"
# Where it inherits no PATH, bash makes one up that ends with the working directory.
case ${PATH-} in '' | *:/sbin:.) export PATH=/usr/local/bin:/usr/bin:/bin ;; esac

_envspark_cache=${ENVSPARK_CACHE_DIR:-${XDG_CACHE_HOME:-~/.cache}/envspark}
_envspark_name_marker
_envspark_make_key ${_envspark_flags[@]+"${_envspark_flags[@]}"}
_envspark_find_record 2>/dev/null ||
  _envspark_write_record ${_envspark_flags[@]+"${_envspark_flags[@]}"}
. "$_envspark_record/enter.sh" || exit
_envspark_require "$1"
exec -- "$@"
