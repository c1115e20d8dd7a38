#!/usr/bin/env bash
# emulate.sh CPU COMMAND...
# Runs the command where programs for another CPU start under qemu. Since Linux 6.7 a user namespace
# has a binfmt_misc of its own, so nothing changes for the rest of the machine.
set -eu

if [ "$1" != --inside ]; then
  exec unshare --user --map-root-user --mount bash "$0" --inside "$@"
fi
cpu=$2
shift 2
case $cpu in
  x86_64) machine='\x3e' ;;
  aarch64) machine='\xb7' ;;
esac
mount -t tmpfs none /mnt
# The kernel passes the program's path, and then its own name for itself.
cat >/mnt/qemu <<END
#!/bin/bash -p
exec /usr/bin/qemu-$cpu -L /usr/$cpu-linux-gnu -0 "\$2" "\$1" "\${@:3}"
END
chmod +x /mnt/qemu
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
printf '%s' ":other:M:18:$machine\\x00::/mnt/qemu:P" >/proc/sys/fs/binfmt_misc/register
exec "$@"
