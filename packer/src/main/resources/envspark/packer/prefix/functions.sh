# shellcheck shell=bash disable=SC2154
# The steps of activation. The caller sets _envspark_prefix to the environment's folder.

# Exports NAME VALUE, and notes how to take that back.
_envspark_set() {
  local old
  if eval "[ -n \"\${$1+set}\" ]"; then
    eval "printf -v old %q \"\$$1\""
    _envspark_undo="export $1=$old; ${_envspark_undo-}"
  else
    _envspark_undo="unset $1; ${_envspark_undo-}"
  fi
  export "$1=$2"
}

# Exports NAME as a PATH in the environment, unless the host has set it on purpose.
_envspark_default() {
  if [ -e "$CONDA_PREFIX/$2" ] && eval "[ -z \"\${$1-}\" ]"; then
    _envspark_set "$1" "$CONDA_PREFIX/$2${3-}"
  fi
}

# Sets _envspark_text to TEXT with the real prefix in place of the neutral one. A prefix that the
# shell would split or expand stays neutral, which leads to the same folder.
_envspark_fill() {
  local neutral=/proc/self/fd/@DESCRIPTOR@
  case $_envspark_prefix in
    *[!A-Za-z0-9_./+@-]*) _envspark_text=$1 ;;
    *) _envspark_text=${1//$neutral/$_envspark_prefix} ;;
  esac
}

_envspark_source() {
  local original _envspark_text
  [ -r "$1" ] || return 0
  original=$(<"$1")
  _envspark_fill "$original"
  # r-base's script reconfigures Java on each activation: slow, and it writes into the prefix.
  _envspark_text=${_envspark_text//R CMD javareconf/true}
  if [ "$_envspark_text" = "$original" ]; then
    # shellcheck disable=SC1090
    . "$1"
  else
    eval "$_envspark_text"
  fi
}

# R would look in the host's R_LIBS and R_LIBS_USER first.
_envspark_prefer_own_r_packages() {
  local home=$CONDA_PREFIX/lib/R
  _envspark_set R_LIBS "$home/site-library:$home/library${R_LIBS:+:$R_LIBS}"
  # The host's R is another, and R complains of that on stdout.
  unset R_HOME RHOME
}

# pyarrow reaches HDFS through Hadoop's libhdfs, which starts a JVM. A container has its class path.
_envspark_find_libhdfs() {
  local folder
  for folder in "${ARROW_LIBHDFS_DIR-}" {"${HADOOP_HOME-/none}","${HADOOP_COMMON_HOME-/none}"}/lib/native \
    {/usr/lib/hadoop,/opt/hadoop,/opt/cloudera/parcels/CDH/lib/hadoop}/lib/native \
    /opt/cloudera/parcels/CDH/lib64 /usr/lib64 /usr/lib; do
    if [ -e "$folder/libhdfs.so" ]; then
      _envspark_set ARROW_LIBHDFS_DIR "$folder"
      if [ -z "${CONTAINER_ID-}" ] && [ -n "${SPARK_HOME-}" ]; then
        folder=${HADOOP_CONF_DIR:-${YARN_CONF_DIR-}}
        _envspark_set CLASSPATH "${folder:+$folder:}$SPARK_HOME/jars/*${SPARK_DIST_CLASSPATH:+:$SPARK_DIST_CLASSPATH}${CLASSPATH:+:$CLASSPATH}"
      fi
      return
    fi
  done
}

_envspark_start() {
  local path=/usr/local/bin:/usr/bin:/bin
  # Where it inherits no PATH, bash makes one up that ends with the working directory.
  case ${PATH-} in
    '' | *:/sbin:.) ;;
    *) path=$PATH ;;
  esac
  _envspark_set ENVSPARK_ACTIVE "$_envspark_prefix"
  _envspark_set CONDA_PREFIX "$_envspark_prefix"
  _envspark_set CONDA_DEFAULT_ENV "$_envspark_prefix"
  _envspark_set PATH "$_envspark_prefix/bin:$path"
  _envspark_find_libhdfs
}
