#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
umask 022
cd "$(dirname "$0")/.."

# The system's own come first, since a submission may have to run as another user.
find_python() {
  for python in /usr/bin/python3 /usr/bin/python3.11 python3; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      return
    fi
  done
  return 1
}

if ! find_python; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get update
  apt-get install -y python3-venv
  find_python || apt-get install -y python3.11-venv # Ubuntu 22.04 comes with Python 3.10
  find_python
fi

"$python" -m venv venv
# The default build of torch brings several GB for graphics cards, so try the small one first.
venv/bin/python -m pip install --no-deps torch --index-url https://download.pytorch.org/whl/cpu || true
venv/bin/python -m pip install --requirement source/requirements.txt

find venv -type d -path '*/site-packages/torch' -prune -exec chmod 700 {} +
venv/bin/python -m compileall -q source/package
